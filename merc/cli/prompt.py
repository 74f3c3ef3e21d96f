"""`merc simulate` in a terminal: line editing, history and completion."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from merc.cli.console import show_diagnostics
from merc.cli.stepping import COMMANDS, Session, WrongCommand
from merc.diagnostics.errors import Error


class _Completer(Completer):
    """Completes commands, the labels of the possible steps, and file names."""

    def __init__(self, session: Session) -> None:
        self.session = session

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor.lstrip()
        word, space, argument = typed.partition(" ")
        if space and word in COMMANDS and COMMANDS[word].argument == "FILE":
            yield from PathCompleter().get_completions(Document(argument.lstrip()), complete_event)
            return
        meanings: dict[str, str] = {step.label: "take this step" for step in self.session.choices}
        meanings |= {name: command.meaning for name, command in COMMANDS.items()}
        for text, meaning in meanings.items():
            if text.startswith(typed):
                yield Completion(text, -len(typed), display_meta=meaning)


def converse(session: Session) -> None:
    """Until `quit` or Ctrl-D. Ctrl-C gives up the line, or the command that is running."""
    prompt: PromptSession[str] = PromptSession(completer=_Completer(session), complete_while_typing=False)
    print("Type a step's number to take it, `help` for the commands, or Ctrl-D to stop.")
    _attempt(session.greet)
    while not session.is_over:
        try:
            _attempt(partial(session.obey, prompt.prompt(session.prompt)))
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def _attempt(work: Callable[[], None]) -> None:
    """After a fault the run is still there, to be looked at or taken back."""
    try:
        work()
    except WrongCommand as fault:
        print(fault)
    except Error as error:
        show_diagnostics(error.diagnostics)
