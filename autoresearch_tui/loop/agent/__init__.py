"""The agent's side of an experiment: its prompt, its turn, and its ideas and lessons."""
