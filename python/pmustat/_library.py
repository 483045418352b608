"""The parts of pmustat.h and markers.h that the module uses."""

import ctypes
import os
from ctypes import POINTER, Structure, c_bool, c_char, c_char_p, c_double, c_int, c_size_t
from ctypes import c_uint64, c_void_p
from typing import Any

TARGET_PROCESSES = 2


class Error(Structure):
    _fields_ = [("code", c_int), ("offset", c_int), ("message", c_char * 512),
                ("remedy", c_char * 512)]


class Value(Structure):
    _fields_ = [("count", c_uint64), ("raw", c_uint64), ("enabled_ns", c_uint64),
                ("running_ns", c_uint64), ("self", c_uint64), ("status", c_int),
                ("absent", c_bool), ("reason", c_char_p)]


class MetricValue(Structure):
    _fields_ = [("value", c_double), ("status", c_int), ("absent", c_bool),
                ("implausible", c_bool), ("reason", c_char_p), ("threshold", c_int),
                ("measured", c_double)]


# Only the first fields of these three are needed.
class EventInfo(Structure):
    _fields_ = [("name", c_char_p), ("unit", c_char_p), ("generic", c_char_p), ("scale", c_double)]


class MetricInfo(Structure):
    _fields_ = [("name", c_char_p), ("unit", c_char_p), ("pmu", c_char_p),
                ("description", c_char_p), ("share", c_bool), ("upper_bound", c_bool)]


class MeterOptions(Structure):
    _fields_ = [("size", c_size_t), ("target", c_int), ("split", c_int), ("command", c_void_p),
                ("ids", POINTER(c_int)), ("id_count", c_size_t)]


# PyDLL keeps the interpreter's lock: giving it up would put other threads' waits in a region.
try:
    _library = ctypes.PyDLL(os.environ.get("PMUSTAT_LIBRARY", "libpmustat.so.0"))
    markers_on = bool(c_int.in_dll(_library, "pmustat_markers_on").value)
except (OSError, ValueError) as cause:
    raise ImportError(f"{cause}; install this release's libpmustat, or set PMUSTAT_LIBRARY to "
                      "the path of its libpmustat.so") from None


def _declare(name: str, result: Any, *arguments: Any) -> Any:
    function = _library["pmustat_" + name]
    function.restype = result
    if arguments:
        function.argtypes = arguments
    return function


_ERROR, _RESULT = POINTER(Error), POINTER(c_void_p)
host_open = _declare("host_open", c_int, c_void_p, _RESULT, _ERROR)
host_close = _declare("host_close", None, c_void_p)
plan_new = _declare("plan_new", c_int, c_void_p, c_void_p, _RESULT, _ERROR)
plan_free = _declare("plan_free", None, c_void_p)
plan_expect_target = _declare("plan_expect_target", c_int, c_void_p, POINTER(MeterOptions), _ERROR)
plan_add_events = _declare("plan_add_events", c_int, c_void_p, c_char_p, _ERROR)
plan_add_metrics = _declare("plan_add_metrics", c_int, c_void_p, c_char_p, _ERROR)
plan_add_defaults = _declare("plan_add_defaults", c_int, c_void_p, _ERROR)
plan_event_count = _declare("plan_event_count", c_size_t, c_void_p)
plan_event = _declare("plan_event", POINTER(EventInfo), c_void_p, c_size_t)
plan_metric_count = _declare("plan_metric_count", c_size_t, c_void_p)
plan_metric = _declare("plan_metric", POINTER(MetricInfo), c_void_p, c_size_t)
meter_open = _declare("meter_open", c_int, c_void_p, POINTER(MeterOptions), _RESULT, _ERROR)
meter_read = _declare("meter_read", c_int, c_void_p, _RESULT, _ERROR)
close = _declare("close", None, c_void_p)
snapshot_values = _declare("snapshot_values", POINTER(Value), c_void_p, c_size_t)
snapshot_metric = _declare("snapshot_metric", None, c_void_p, c_size_t, c_size_t, c_bool,
                           POINTER(MetricValue))
snapshot_free = _declare("snapshot_free", None, c_void_p)
status_name = _declare("status_name", c_char_p, c_int)
# These take only bytes, which ctypes passes sooner when it has no types to check.
marker_begin = _declare("marker_begin", None)
marker_end = _declare("marker_end", None)
