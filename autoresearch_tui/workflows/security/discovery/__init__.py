"""The agent models the threats and writes a test for each; code decides what the tests prove."""
