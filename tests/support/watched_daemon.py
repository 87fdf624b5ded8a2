"""A daemon whose log, metrics and status page a test reads."""

import http.client
import re
import signal
import tempfile
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support.daemon import Daemon
from tests.support.waiting import wait_until


def fetch(url, path="/", method="GET", **headers):
    """The response, with its body as `text`."""
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    return response


class WatchedDaemon(Daemon):
    def __init__(self, *flags, log_level="debug", **options):
        self._log = tempfile.NamedTemporaryFile()
        flags = ["--metrics=127.0.0.1:0", "--status-page=127.0.0.1:0", *flags]
        super().__init__(*flags, log_level=log_level, stderr=self._log, **options)
        self.metrics_url = re.search(r"metrics are at (http://[\d.:]+)", self.log())[1]
        self.page_url = re.search(r"status page is at (http://[\d.:]+)", self.log())[1]

    def log(self):
        return Path(self._log.name).read_text()

    def page(self):
        return fetch(self.page_url).text

    def families(self):
        return list(text_string_to_metric_families(fetch(self.metrics_url, "/metrics").text))

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        samples = [sample for family in self.families() for sample in family.samples]
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def reload(self):
        """Returns what the daemon logs about it."""
        before = len(self.log())
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: re.search("reloaded|stay as they were", self.log()[before:]))
        return self.log()[before:]
