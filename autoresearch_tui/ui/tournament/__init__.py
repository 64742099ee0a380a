"""The screen that shows a tournament, live or past."""
