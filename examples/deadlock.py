"""Print a shortest trace to a deadlock.

python examples/deadlock.py examples/philosophers.mcrl2
"""

import sys

import merc

lts = merc.explore(merc.load(sys.argv[1]))
trace = lts.trace_to_deadlock()
if trace is None:
    print(f"No deadlock in {lts.states} states.")
else:
    print(" . ".join([*trace, "delta"]))
