"""The public objects. `merc` exports them."""
