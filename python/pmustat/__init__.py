"""Count hardware performance events in Python code.

    with pmustat.count("page-faults") as counts:
        work()
    counts["page-faults"].count, counts["page-faults"].status

    with pmustat.region("parse"):  # for `pmustat --regions`
        parse()
"""

from ._count import Counts, Error, Metric, Value, count
from ._region import region

__all__ = ["Counts", "Error", "Metric", "Value", "count", "region"]
