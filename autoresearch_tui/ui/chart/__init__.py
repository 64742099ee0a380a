"""Turns runs into the lines of a chart."""
