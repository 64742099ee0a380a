"""The optimisation loop, and the parts that other jobs borrow from it."""
