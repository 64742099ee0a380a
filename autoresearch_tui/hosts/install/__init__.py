"""Registers the tools, skills and hooks with an agent host, and takes them out again."""
