"""autoresearch-tui beside its peers, on probes that every tool gets alike. See docs/comparison.md."""
