"""A Session as text for people and programs."""
