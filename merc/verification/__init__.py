"""Decides modal formulas and equation systems, as a game between a verifier and a refuter.

    checked terms -> reading -> formula -> translation -> rules -> deciding -> evidence -> rendering

Start with formula.py and rules.py. The game itself is in _core/games. It is played on one of the spaces of spaces.py,
and asks guide.py whatever takes data. actions.py matches labels, and bounds.py, classes.py and instances.py find the
values to try for a quantifier.
"""
