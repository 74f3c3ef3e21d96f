"""From text to a syntax tree: tokens, then Lark's parse tables."""
