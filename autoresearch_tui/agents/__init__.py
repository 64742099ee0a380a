"""Whatever proposes a change: one small protocol, one file for each agent."""
