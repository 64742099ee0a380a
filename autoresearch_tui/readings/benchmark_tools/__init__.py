"""Reads what benchmark tools print or export. Start at `suite.py`."""
