"""`merc simulate`."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from random import randrange

from merc.api.simulation import new_simulator
from merc.cli.console import check_output
from merc.cli.constants import add_constants
from merc.cli.options import add_rewrites, at_least
from merc.cli.stepping import Session, WrongCommand
from merc.cli.subjects import load_model
from merc.diagnostics.errors import ParseError
from merc.diagnostics.source import Source
from merc.simulation import rendering
from merc.simulation.walk import Walk
from merc.support.guard import guarded

MAX_DRAWN_SEED = 1_000_000  # short enough to type again


def define(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help="a specification, an LPS, a manifest or its folder, or -")
    parser.add_argument("--replay", metavar="TRACE", help="follow a trace: a file with a label on each line, or -")
    parser.add_argument("--random", type=at_least(0), metavar="N", help="take N random steps, after any trace")
    parser.add_argument("--seed", type=at_least(0), metavar="S", help="the same seed gives the same random steps")
    parser.add_argument("--save", metavar="TRACE", help="store the steps that were taken")
    parser.add_argument("-i", "--interactive", action="store_true", help="go on by hand after --replay or --random")
    parser.add_argument("--format", choices=["text", "json"], default="text", help="of a run of --replay or --random")
    add_constants(parser)
    add_rewrites(parser)


def run(options: Namespace) -> int:
    has_run = options.replay is not None or options.random is not None
    is_interactive = options.interactive or not has_run
    if [options.input == "-", options.replay == "-", is_interactive].count(True) > 1:
        options.usage_error("only one of the model, the trace and the commands can come from standard input")
    if is_interactive and options.format == "json":
        options.usage_error("--format json needs --replay or --random, without --interactive")
    in_terminal = is_interactive and sys.stdin.isatty() and sys.stdout.isatty()
    if in_terminal and find_spec("prompt_toolkit") is None:
        print('merc simulate needs prompt_toolkit. In a clone of merc, run: pip install ".[simulate]"', file=sys.stderr)
        return 1
    check_output(options.save, [options.input])
    model = load_model(options.input, options)
    simulator = new_simulator(model, options.max_rewrites)
    seed = randrange(MAX_DRAWN_SEED) if options.seed is None else options.seed
    session = Session(guarded(lambda: Walk(simulator, seed), simulator.source, simulator.pool), model, options.input)
    if has_run:
        guarded(lambda: _run(session, options, seed), simulator.source, simulator.pool)
    status = 0
    if in_terminal:
        from merc.cli.prompt import converse

        converse(session)
    elif is_interactive:
        status = _obey_piped(session)
    if options.save:
        session.write_trace(options.save)
    return status


def _run(session: Session, options: Namespace, seed: int) -> None:
    """What was done before an error is shown too, since it leads to the error."""
    walk = session.walk
    if options.replay is None:
        walk.draw_start()
    else:
        session.read_trace(options.replay)
    try:
        walk.wander(options.random or 0)
    finally:
        if options.format == "text":
            seeds = [f"Seed: {seed}"] if options.random and options.seed is None else []
            print(*seeds, *rendering.trace_lines(walk.steps, most=None), sep="\n")
    is_deadlock = not walk.choices() and not walk.state.has_ended
    if options.format == "json":
        final = (rendering.deadlock_json if is_deadlock else rendering.state_json)(walk.state)
        outcome = {"final": final, "deadlock": is_deadlock, "seed": seed if options.random is not None else None}
        print(json.dumps(rendering.trace_json(walk.start, walk.steps) | outcome))
    elif not options.interactive:
        print(*session.state_lines(), sep="\n")


def _obey_piped(session: Session) -> int:
    """A script stops at its first wrong command, since the later ones would mean something else."""
    session.greet()
    for number, line in enumerate(sys.stdin.buffer, 1):
        source = Source.decode(line, "<stdin>")
        if source.is_utf16:
            raise ParseError.at("utf-16", source, None)
        command = source.text.strip()
        print(f"{session.prompt}{command}")
        try:
            session.obey(command)
        except WrongCommand as fault:
            sys.stdout.flush()
            print(f"<stdin>:{number}: {fault}", file=sys.stderr)
            return 1
        sys.stdout.flush()
        if session.is_over:
            break
    return 0
