"""The checks on a keep. `order.py` lists them."""
