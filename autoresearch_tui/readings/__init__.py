"""Reads what a benchmark prints, and what a metric's name and unit mean. Start at `metrics.py`."""
