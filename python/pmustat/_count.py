"""Counting a block of code."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from ctypes import c_int, c_void_p, pointer, sizeof
from dataclasses import dataclass
from typing import Any

from . import _library as library

# The statuses of pmustat/status.h that have a number. Any other is taken to have none.
_NUMBERED = ("exact", "scaled", "partial")


class Error(OSError):
    """A failure in the library: its errno, and its message with the remedy."""


@dataclass(frozen=True)
class Value:
    """An event's count, which is None unless the status is "exact", "scaled" or "partial"."""

    count: int | None
    status: str
    reason: str | None
    event: str  # gains ":u" if only user mode could be counted
    unit: str  # of count * scale
    scale: float
    enabled_ns: int
    running_ns: int


@dataclass(frozen=True)
class Metric:
    """A figure worked out from counts. Its value is None unless the status has a number."""

    value: float | None
    status: str
    reason: str | None
    unit: str
    upper_bound: bool
    implausible: bool


def _names(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} has a NUL, which no event or metric has")
    return os.fsencode(text)


def _text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="backslashreplace")


def _call(function: Any, *arguments: object) -> None:
    error = library.Error()
    if function(*arguments, error) < 0:
        raise Error(-error.code, "; ".join(map(_text, filter(None, [error.message, error.remedy]))))


class Counts(Mapping[str, Value]):
    """What count() returns. After its `with` block, it has the values by event, and `metrics`."""

    def __init__(self, events: str, metrics: str, process: bool) -> None:
        self._request = events, metrics, process
        self._values: dict[str, Value] | None = None
        self._counting = False
        self.metrics: dict[str, Metric] = {}

    def __enter__(self) -> Counts:
        if self._counting:
            raise RuntimeError("it is counting already; call count() again for another block")
        events, metrics, process = self._request
        options = library.MeterOptions(sizeof(library.MeterOptions))
        if process:
            options.target = library.TARGET_PROCESSES
            options.ids, options.id_count = pointer(c_int(os.getpid())), 1
        host, plan, meter, snapshot = (c_void_p() for _ in range(4))
        self._plan, self._meter, self._snapshot, self._values = plan, meter, snapshot, None
        with ExitStack() as stack:
            stack.callback(library.host_close, host)
            stack.callback(library.plan_free, plan)
            stack.callback(library.close, meter)
            stack.callback(library.snapshot_free, snapshot)
            _call(library.host_open, None, host)
            _call(library.plan_new, host, None, plan)
            _call(library.plan_expect_target, plan, options)
            if events:
                _call(library.plan_add_events, plan, _names(events))
            if metrics:
                _call(library.plan_add_metrics, plan, _names(metrics))
            if not events and not metrics:
                _call(library.plan_add_defaults, plan)
            # Opening the meter may add ":u" to the names.
            self._names = [_text(library.plan_event(plan, column)[0].name)
                           for column in range(library.plan_event_count(plan))]
            _call(library.meter_open, plan, options, meter)
            self._resources = stack.pop_all()
        self._counting = True
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._counting:
            raise RuntimeError("it is not counting")
        self._counting = False
        with self._resources:
            _call(library.meter_read, self._meter, self._snapshot)
            self._values = {}
            for column, name in enumerate(self._names):
                self._values.setdefault(name, self._value(column))
            self.metrics = dict(map(self._metric, range(library.plan_metric_count(self._plan))))

    def _value(self, column: int) -> Value:
        info = library.plan_event(self._plan, column)[0]
        value = library.snapshot_values(self._snapshot, 0)[column]
        status = _text(library.status_name(value.status))
        return Value(value.count if status in _NUMBERED else None, status,
                     _text(value.reason) or None, _text(info.name), _text(info.unit), info.scale,
                     value.enabled_ns, value.running_ns)

    def _metric(self, index: int) -> tuple[str, Metric]:
        info, value = library.plan_metric(self._plan, index)[0], library.MetricValue()
        library.snapshot_metric(self._snapshot, 0, index, False, value)
        status = _text(library.status_name(value.status))
        name = ":".join(map(_text, filter(None, [info.name, info.pmu])))
        return name, Metric(value.value if status in _NUMBERED else None, status,
                            _text(value.reason) or None, _text(info.unit), info.upper_bound,
                            value.implausible)

    def _finished(self) -> dict[str, Value]:
        if self._values is None:
            raise RuntimeError("the counts are known only after the `with` block")
        return self._values

    def __getitem__(self, event: str) -> Value:
        return self._finished()[event]

    def __iter__(self) -> Iterator[str]:
        return iter(self._finished())

    def __len__(self) -> int:
        return len(self._finished())

    def __repr__(self) -> str:
        return f"Counts({self._values}, metrics={self.metrics})"


def count(*events: str, metrics: str = "", process: bool = False) -> Counts:
    """Count a `with` block in the calling thread, or with PROCESS in all threads.

    EVENTS and METRICS are as for the command's -e and -M. With neither, it counts the defaults.
    """
    return Counts(",".join(events), metrics, process)
