"""Inputs for property tests."""

from hypothesis import strategies as st


def made_of(pieces, most, fewest=0, between=""):
    """Text from the pieces that mean something to a parser."""
    return st.lists(st.sampled_from(pieces), min_size=fewest, max_size=most).map(between.join)
