"""What the type checker produces: declarations, and terms in a pool."""
