"""What every long job shares: its lock, its budget, its events, its live status and the user's requests."""
