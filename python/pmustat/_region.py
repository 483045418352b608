"""Markers."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ._library import marker_begin, marker_end, markers_on

Function = TypeVar("Function", bound=Callable[..., Any])


class region:
    """A named region, for `with` or as a decorator. It is idle until `pmustat --regions`."""

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        try:
            self._name = name.encode("utf-8", "backslashreplace").replace(b"\0", b"\\x00")
        except AttributeError:
            raise TypeError('a region needs a name, as in @pmustat.region("parse")') from None

    def __enter__(self) -> None:
        if markers_on:
            marker_begin(self._name)

    def __exit__(self, kind: object, exception: object, traceback: object) -> None:
        if markers_on:
            marker_end(self._name)

    def __call__(self, function: Function) -> Function:
        import inspect  # It is slow to load, and only a decorator needs it.

        if (inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function)
                or inspect.isasyncgenfunction(function)):
            raise TypeError("a generator or coroutine runs after its call has returned; put "
                            "`with pmustat.region(...)` around the code between its pauses")
        if not markers_on:
            return function

        @functools.wraps(function)
        def marked(*arguments: Any, **options: Any) -> Any:
            with self:
                return function(*arguments, **options)

        return cast(Function, marked)
