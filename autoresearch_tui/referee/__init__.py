"""Parses metrics and reaches verdicts. Pure: no git, files or clock."""
