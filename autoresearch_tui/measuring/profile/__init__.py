"""Finds where the benchmark spends its time. A profile guides the agent, and is never evidence."""
