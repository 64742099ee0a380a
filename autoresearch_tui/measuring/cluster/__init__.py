"""Runs checks and measurements as Ray tasks. Nothing outside this package imports Ray."""
