"""Imports a shop's orders into SQLite."""
