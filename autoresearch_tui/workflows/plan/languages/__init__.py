"""What can be told about a project in each language, without running any of it."""
