"""What the dashboard shows of a security session."""
