"""List the parameters that each summand reads and writes, and the values that its condition needs.

python examples/dependencies.py examples/channel.mcrl2
"""

import sys

import merc


def needed(condition: merc.Term) -> dict[str, str]:
    match condition:
        case merc.Application("&&", (left, right)):
            return needed(left) | needed(right)
        case merc.Application("==", (merc.Variable(name), merc.Number() | merc.Symbol() as value)):
            return {name: str(value)}
    return {}


for summand in merc.linearise(merc.load(sys.argv[1])).summands:
    print("|".join(action.name for action in summand.actions) or "tau")
    print("  reads ", *summand.reads)
    print("  writes", *summand.writes)
    print("  needs ", *(f"{name}={value}" for name, value in needed(summand.condition).items()))
