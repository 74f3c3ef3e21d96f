"""Which multi-actions a process can do, told by their names alone.

That is far cheaper than exploring, and enough to warn of an action that no `allow` lets through, or to drop an operator
that does nothing. `labels.py` says what each operator does to names, and `fold.py` applies that to a whole process.
"""
