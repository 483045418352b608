"""What every suite shares: the rule on skips, the share of each process and the closing line."""

import os
import signal

import pytest

from tests.support import workers

# No test may depend on an index that the user or the machine happens to have.
os.environ["PMUSTAT_TABLES"] = ""
# Nor on perf's settings, or on its cache of programs in ~/.debug.
os.environ["PERF_CONFIG"] = os.path.join(os.path.dirname(__file__), "support/perfconfig")
# Nor on the signals that nohup and a background job ignore, which every child would inherit.
for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the run if any test is skipped")


def is_worker(config):
    return hasattr(config, "workerinput")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if is_worker(config):
        items.sort(key=lambda item: workers.turn(item.path))
        for item in items:
            item.add_marker(pytest.mark.xdist_group(workers.group(item.path)))


def tally(config, *kinds):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    return sum(len(stats.get(kind, [])) for kind in kinds)


def pytest_sessionfinish(session):
    config = session.config
    if not is_worker(config) and config.getoption("--no-skips") and tally(config, "skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_unconfigure(config):
    if not is_worker(config):
        print(f"{tally(config, 'passed')} passed, {tally(config, 'failed', 'error')} failed, "
              f"{tally(config, 'skipped')} skipped")
