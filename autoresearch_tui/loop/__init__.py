"""One experiment, the runner, stop rules, the agent's context and recovery."""
