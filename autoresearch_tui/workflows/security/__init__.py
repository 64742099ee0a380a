"""Finds and fixes flaws in the user's own repository."""
