"""The order on sorts, and inferring the sorts of expressions."""
