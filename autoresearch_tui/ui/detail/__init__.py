"""One run in full: its verdict, evidence, diff and outputs."""
