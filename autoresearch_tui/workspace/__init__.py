"""Working trees, attempt refs and the session's branch."""
