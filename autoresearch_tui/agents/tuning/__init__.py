"""The parts of the tuner: markers, the values that they mark, and the search."""
