"""`--sandbox`: what the agent and the measured code can read, write and reach."""
