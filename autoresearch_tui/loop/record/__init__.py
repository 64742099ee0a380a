"""Writes down what happened, recovers from a kill, and undoes a keep."""
