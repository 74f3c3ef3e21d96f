"""Labels as text: their parts, and when two spellings are one label.

An `.aut` file declares nothing, so brackets are all there is to go by. `b({2, 1})|a @ 3` has the actions `b({2, 1})`
and `a`, and the time stamp ` @ 3`. It is the same label as `a|b({1,2})@3`.
"""

from __future__ import annotations

import re

TAU = "tau"
TERMINATE = "Terminate"
UNEXPLORED = "<unexplored>"  # in a file, on a loop at each state that may have more transitions; it is no action's name

_MARKS = re.compile(r"[][(){},|@]")


def _separators(text: str, separator: str) -> list[int]:
    """The offsets at which it stands outside all brackets."""
    offsets, depth = [], 0
    for mark in _MARKS.finditer(text) if separator in text else ():
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth == 0 and mark[0] == separator:
            offsets.append(mark.start())
    return offsets


def split_outside(text: str, separator: str) -> list[str]:
    """At the separators that stand outside all brackets."""
    offsets = _separators(text, separator)
    return [text[start + 1 : end].strip() for start, end in zip([-1, *offsets], [*offsets, len(text)])]


def split_label(label: str) -> tuple[list[str], str]:
    """Its actions, and its time stamp from the `@` on. A label that is no multi-action is one action."""
    stamps = _separators(label, "@")
    untimed = label[: stamps[0]].rstrip() if stamps else label
    actions = split_outside(untimed, "|")
    if not all(actions):
        return [label], ""
    return [action for action in actions if action != TAU], label[len(untimed) :]


def split_action(action: str) -> tuple[str, str]:
    """Its name, and what stands between its brackets."""
    name, bracket, data = action.partition("(")
    return (name.rstrip(), data[:-1]) if bracket and data.endswith(")") else (action, "")


def action_names(label: str) -> list[str]:
    """`tau` has none."""
    if "|" in label or "@" in label:
        return [split_action(action)[0] for action in split_label(label)[0]]
    name = split_action(label.strip())[0]
    return [] if name == TAU else [name]


def normal_data(data: str) -> str:
    """Without white space, and with the elements of each set and bag in order."""
    data = "".join(data.split())
    if "{" not in data:
        return data
    levels: list[list[str]] = [[]]
    for piece in re.split(r"([{}])", data):
        if piece == "{":
            levels.append([])
        elif piece == "}" and len(levels) > 1:
            elements = split_outside("".join(levels.pop()), ",")
            levels[-1].append("{" + ",".join(sorted(elements)) + "}")
        else:
            levels[-1].append(piece)
    return "{".join(map("".join, levels))


def normal_action(action: str) -> str:
    name, data = split_action(action)
    return f"{name}({normal_data(data)})" if data else action
