"""Refines a document by blind tournament, where doing nothing can win."""
