"""Drives the open findings down with the normal loop."""
