"""Folds events into a read-only Session."""
