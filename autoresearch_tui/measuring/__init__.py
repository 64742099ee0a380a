"""Compares two commits by the user's commands. It knows no session."""
