from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")

def call_with_whole_stack(function: Callable[[], _Result]) -> _Result: ...
def interrupt(thread: int) -> None: ...
