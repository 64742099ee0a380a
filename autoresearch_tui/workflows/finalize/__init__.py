"""Turns the keeps of a session into branches for review, and puts the session away."""
