"""The commands of `merc simulate`, wherever they come from."""

from __future__ import annotations

from argparse import ArgumentTypeError
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from merc.api.simulation import State
from merc.api.specification import Specification
from merc.cli.console import check_output, read_input, write_result
from merc.cli.options import at_least
from merc.diagnostics.errors import Error
from merc.diagnostics.source import Source
from merc.formats.files import write_whole
from merc.simulation import rendering, traces
from merc.simulation.simulator import Step
from merc.simulation.walk import Walk
from merc.support.guard import guarded
from merc.support.numerals import counted

if TYPE_CHECKING:
    from merc.api.network import Network

MAX_LISTED_STEPS = 40  # unless all are asked for


class WrongCommand(Exception):
    """The argument says what is wrong with it."""


class Session:
    def __init__(self, walk: Walk, model: Specification | Network, file: str) -> None:
        self.walk = walk
        self.simulator = walk.simulator
        self.model = model
        self.file = file
        self.choices: list[Step] = []  # as last listed
        self.is_over = False

    @property
    def prompt(self) -> str:
        return f"[{self.walk.position}]> "

    def greet(self) -> None:
        if (count := len(self.simulator.initial)) > 1:
            print(f"There are {count:,} initial states; `start` lists them.")
        guarded(self._arrive, self.simulator.source, self.simulator.pool)

    def obey(self, line: str) -> None:
        """A label that reads like a command is taken by its number."""
        name, _, argument = line.strip().partition(" ")
        if name == "save":
            self.save(argument.strip())  # files are written in the main thread, which gets the signals
        elif name in COMMANDS:
            guarded(lambda: COMMANDS[name].run(self, argument.strip()), self.simulator.source, self.simulator.pool)
        elif name and not name.startswith("%"):
            guarded(lambda: self._choose(line.strip()), self.simulator.source, self.simulator.pool)

    def state_lines(self) -> list[str]:
        state, when = self.walk.state, f"after {counted(self.walk.position, 'step')}"
        if state.has_ended:
            return [f"Terminated successfully {when}."]
        if self._is_stuck():
            return [f"Deadlock {when}:", *_indented(rendering.deadlock_lines(state))]
        return [f"State {when}:", *_indented(rendering.state_lines(state))]

    def read_trace(self, file: str) -> None:
        self.walk.restart(*traces.replay(self.simulator, Source.decode(*read_input(file))))

    def write_trace(self, file: str) -> None:
        check_output(file, [self.file])
        text = guarded(
            lambda: traces.trace_text(self.walk.start, self.walk.steps), self.simulator.source, self.simulator.pool
        )
        if file == "-":
            write_result([text.encode()])
        else:
            write_whole(file, [text.encode()])

    def _is_stuck(self) -> bool:
        """A state whose steps cannot be computed can still be shown."""
        with suppress(Error):
            return not self.simulator.steps(self.walk.state)
        return False

    def _choose(self, text: str) -> None:
        if text.isdecimal():
            steps = self.walk.choices()
            step = steps[_number(text, 1, len(steps), "step") - 1]
        else:
            steps = traces.steps_labelled(self.walk.state, text.partition("%")[0])
            if not steps:
                raise WrongCommand(f"{text!r} is no command, and no step here has that label; try `help`")
            if len(steps) > 1:
                raise WrongCommand(f"{len(steps):,} steps have the label {text!r}; give the number of one")
            step = steps[0]
        self.walk.take(step)
        self._arrive(since=self.walk.position - 1)

    def _arrive(self, since: int | None = None) -> None:
        """Show the steps that were just taken, or else the whole state; and then what can come next."""
        walk = self.walk
        self.choices = []
        if since is not None and since < walk.position:
            print("Did:", *_indented(rendering.trace_lines(walk.known[since : walk.position], since + 1)), sep="\n")
        if since is None or not walk.choices():
            self.show_state("")
        self._list(MAX_LISTED_STEPS)

    def _list(self, most: int | None) -> None:
        self.choices = self.walk.choices()
        if shown := self.choices[:most]:
            print("Next:", *_indented(rendering.choice_lines(shown)), sep="\n")
        if len(shown) < len(self.choices):
            print(f"  ... and {len(self.choices) - len(shown):,} more, which `next` lists")

    # The commands

    def show_next(self, _: str) -> None:
        self._list(None)
        if not self.choices:
            print("No step is possible.")

    def show_state(self, _: str) -> None:
        print(*self.state_lines(), sep="\n")

    def show_offers(self, _: str) -> None:
        print(*_indented(rendering.deadlock_lines(self.walk.state)), sep="\n")

    def show_trace(self, _: str) -> None:
        print(*_indented(rendering.trace_lines(self.walk.steps, most=None) or ["no steps"]), sep="\n")

    def evaluate(self, expression: str) -> None:
        if not expression:
            raise WrongCommand("`print` needs an expression")
        values = State(self.walk.state).values
        if expression in values:
            print(values[expression])
            return
        if shared := [name for name in values if name.endswith(f".{expression}")]:
            raise WrongCommand(f"several components have `{expression}`; ask for one, as in `print {shared[0]}`")
        if not isinstance(self.model, Specification):
            raise WrongCommand("in a stored network, `print` takes only the name of a variable")
        print(self.model.evaluate(expression, bindings=values))

    def undo(self, count: str) -> None:
        if not self.walk.position:
            raise WrongCommand("there is no step to take back")
        self.walk.position -= _number(count or "1", 1, self.walk.position, "count")
        self._arrive()

    def jump(self, position: str) -> None:
        self.walk.position = _number(position, 0, len(self.walk.known), "position")
        self._arrive()

    def wander(self, count: str) -> None:
        since = self.walk.position
        try:
            self.walk.wander(_number(count or "1", 1, None, "count"))
        finally:
            self._arrive(since)

    def start(self, number: str) -> None:
        initial = self.simulator.initial
        if number or len(initial) == 1:
            self.walk.restart(initial[_number(number or "1", 1, len(initial), "initial state") - 1][0])
            self._arrive()
            return
        for position, (state, probability) in enumerate(initial, 1):
            print(f"  {position}  {rendering.state_summary(state)}  (probability {probability})")

    def save(self, file: str) -> None:
        self.write_trace(_file(file))
        print(f"Saved {counted(self.walk.position, 'step')}.")

    def replay(self, file: str) -> None:
        self.read_trace(_file(file))
        self._arrive(since=0)

    def show_help(self, _: str) -> None:
        print(f"  {'NUMBER or LABEL':20}take that step")
        for name, command in COMMANDS.items():
            print(f"  {name + ' ' + command.argument:20}{command.meaning}")

    def quit(self, _: str) -> None:
        self.is_over = True


class Command(NamedTuple):
    argument: str
    meaning: str
    run: Callable[[Session, str], None]


COMMANDS = {
    "undo": Command("[N]", "take back one step, or N", Session.undo),
    "goto": Command("N", "jump to the state after step N; steps that were taken back still count", Session.jump),
    "random": Command("[N]", "take one random step, or N", Session.wander),
    "next": Command("", "list all possible steps", Session.show_next),
    "state": Command("", "show where each component waits, with its variables", Session.show_state),
    "offers": Command("", "show what each component could do by itself", Session.show_offers),
    "print": Command("EXPRESSION", "evaluate it with the variables of this state", Session.evaluate),
    "trace": Command("", "show the steps so far", Session.show_trace),
    "save": Command("FILE", "store the steps so far", Session.save),
    "replay": Command("FILE", "start again, and follow a stored trace", Session.replay),
    "start": Command("[N]", "start again; if there are several initial states, from the Nth", Session.start),
    "help": Command("", "show this list", Session.show_help),
    "quit": Command("", "stop", Session.quit),
}


def _number(text: str, least: int, most: int | None, what: str) -> int:
    try:
        number = at_least(least)(text)
    except (ArgumentTypeError, ValueError):
        raise WrongCommand(f"the {what} must be a whole number from {least} on, not {text!r}") from None
    if most is not None and number > most:
        raise WrongCommand(f"the {what} can be at most {most:,}" if most >= least else f"there is no {what} here")
    return number


def _file(name: str) -> str:
    if name in ("", "-"):
        raise WrongCommand("give the name of a file")
    return name


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]
