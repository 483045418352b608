"""Waiting for a condition rather than for a guessed time."""

import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def eventually(attempt: Callable[[], Result], explain: Callable[[], object] = str,
               timeout: float = 60, pause: float = 0.03) -> Result:
    """The first true result of attempt(). After TIMEOUT seconds, fails with explain()."""
    deadline = time.monotonic() + timeout
    while not (result := attempt()):
        assert time.monotonic() < deadline, f"it never came true\n{explain()}"
        time.sleep(pause)
    return result
