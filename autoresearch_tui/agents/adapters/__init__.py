"""The coding agents that we drive: for each, its command line and how to read its events."""
