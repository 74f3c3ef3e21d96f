"""From text to an untyped tree, and back.

grammar.lark defines the language. When merc is built, `generate_tables` has Lark turn it into LALR(1) tables, which
`parser` runs with the kernels in `_core/parsing`. `faults` and `cures` put syntax errors into words, and `printer`
writes a tree as text, with the brackets that `precedence` calls for.
"""
