"""The type checker: from a syntax tree to typed terms, or to diagnostics.

For `map f: Nat -> Bool; act a: Bool; init a(f(1));`, `checker` goes through four stages.

1. `signature` and `sorts` declare `f` and `a`, and hold the declarations to the rules.
2. A scoped walk (`expressions`, `behaviour`, `formulas`) resolves each name to a variable or to a group of overloads,
   and gives the solver one constraint for each node: `1`, `f(_)`, `a(_)`.
3. The solver (`_core/sorts`) chooses overloads and sorts, and makes the terms. Here `1` becomes a Nat.
4. Only if that fails, `explain` finds the words, with `unknown_names` and `cures`. `report` collects all faults.
"""
