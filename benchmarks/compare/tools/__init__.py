"""One driver for each tool, following that tool's own documentation."""
