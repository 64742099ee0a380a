"""Ways to learn whether two commits give the same answers. `gates/same_answers.py` lists them."""
