"""Past sessions: listed, compared and replayed."""
