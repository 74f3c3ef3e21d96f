"""State spaces: exploring, combining and storing them."""
