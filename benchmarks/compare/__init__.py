"""autoresearch-tui beside its peers, on probes that every tool gets alike. See README.md beside this file."""
