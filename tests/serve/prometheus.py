"""Debian's Prometheus on a loopback port, and the queries of the dashboard."""

import contextlib
import json
import re
import subprocess
import urllib.parse
import urllib.request

import yaml

from tests.lab import debian
from tests.support.product import TOP
from tests.support.waiting import eventually

FLEET = TOP / "packaging/fleet"


def programs():
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    return debian.unpacked(architecture, "prometheus", only="./usr/bin/*") / "usr/bin"


@contextlib.contextmanager
def prometheus(folder, jobs, rules=FLEET / "rules.yml", interval="1s"):
    """Yields a function from a query to its results, as (labels, value)."""
    (folder / "prometheus.yml").write_text(yaml.dump({
        "global": {"scrape_interval": interval, "evaluation_interval": interval},
        "rule_files": [str(rules)], "scrape_configs": jobs}))
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    log = folder / "prometheus.log"

    def query(expression):
        arguments = urllib.parse.urlencode({"query": expression})
        with direct.open(f"http://127.0.0.1:{port}/api/v1/query?{arguments}", timeout=60) as answer:
            return [(each["metric"], float(each["value"][1]))
                    for each in json.load(answer)["data"]["result"]]

    with open(log, "w") as output, subprocess.Popen(
            [programs() / "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
             "--web.listen-address=127.0.0.1:0"], cwd=folder, stderr=output) as server:
        try:
            eventually(lambda: "ready to receive" in log.read_text(), log.read_text)
            port = eventually(lambda: re.search(r'"Listening on" address=127.0.0.1:(\d+)',
                                                log.read_text()), log.read_text)[1]
            yield query
        finally:
            server.kill()


def panel_queries(kind, **chosen):
    """Each panel's title and query, with every variable at "All" but those CHOSEN."""
    values = {"instance": ".*", "namespace": ".*", "pod": ".*", "kind": kind,
              "__rate_interval": "5m", **chosen}
    for panel in json.loads((FLEET / "dashboard.json").read_text())["panels"]:
        for target in panel["targets"]:
            yield panel["title"], re.sub(r"\$([a-z_]+)", lambda name: values[name[1]],
                                         target["expr"])
