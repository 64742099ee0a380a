"""Keeps a session on a git remote."""
