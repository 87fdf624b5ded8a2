"""Metrics, logs and the status page."""

import json
import re
import subprocess
from datetime import UTC, datetime
from html.parser import HTMLParser

import numpy as np
import pytest

from tests.support.daemon import refusal
from tests.support.open_calls import stalled_upload
from tests.support.protocol import Stub, pb
from tests.support.raw_client import Session, fails, keep
from tests.support.waiting import wait_until
from tests.support.watched_daemon import WatchedDaemon, fetch

MARKUP = "</td><script>document.title='x'</script><img src=x>{0}\"&amp;é"


@pytest.fixture(scope="module")
def watched():
    with WatchedDaemon() as daemon:
        yield daemon


def test_metrics_count_what_was_done(tmp_path):
    with WatchedDaemon("--memory-limit=1GiB", f"--state-dir={tmp_path}") as daemon:
        session = Session(Stub(daemon.address))
        x = session.placeholder(np.float64)
        handle = session.upload(np.zeros(1000))
        for _ in range(5):
            session.run(x, {x: handle})
        calls = [{"run": session.request([x], {x: handle})}, {"run": session.request(["none"])}]
        list(session.stub.Stream(iter([pb.StreamRequest(calls=calls)])))
        with fails("MISSING_FEED"):
            session.run(x)
        written = session.stub.Checkpoint(pb.CheckpointRequest(session_id=session.id)).bytes_written

        for code, count in {"OK": 6, "NOT_FOUND": 1, "INVALID_ARGUMENT": 1}.items():
            assert daemon.metric("graphd_calls_total", rpc="Run", code=code) == count
        for rpc in "CreateSession", "Upload", "Stream":
            assert daemon.metric("graphd_calls_total", rpc=rpc, code="OK") == 1
        (durations,) = [one for one in daemon.families() if one.type == "histogram"]
        runs = [sample for sample in durations.samples if sample.labels["rpc"] == "Run"]
        buckets = [sample.value for sample in runs if "le" in sample.labels]
        assert buckets == sorted(buckets) and buckets[-1] == 8
        stats = session.stats()
        expected = {
            "tenant_memory_bytes": stats.memory_bytes + stats.bookkeeping_bytes,
            "plan_cache_hits_total": stats.plan_cache_hits,
            "plan_cache_misses_total": stats.plan_cache_misses,
            "sessions": 1,
        }
        for name, value in expected.items():
            assert daemon.metric(f"graphd_{name}", tenant="default") == value > 0
        assert daemon.metric("graphd_memory_limit_bytes") == 1 << 30
        assert daemon.metric("graphd_checkpoint_bytes_total") >= written > 8000
        session.close()
        assert daemon.metric("graphd_plan_cache_hits_total") == stats.plan_cache_hits


def test_an_entry_of_the_log_is_one_line_whatever_a_client_calls_things():
    name = 'a "b"\\\n[error] é\x1b'
    logs = {}
    for form in "text", "json":
        with WatchedDaemon(f"--log-format={form}") as daemon, fails("UNKNOWN_NODE"):
            Session(Stub(daemon.address)).run(name)
        logs[form] = daemon.log().splitlines()
    assert all(re.match(r"\[\d{4}-", line) and "\x1b" not in line for line in logs["text"])
    (entry,) = [entry for entry in map(json.loads, logs["json"]) if name in entry["message"]]
    assert (entry["level"], entry["rpc"], entry["tenant"]) == ("debug", "Run", "default")
    assert abs(datetime.now(UTC) - datetime.fromisoformat(entry["time"])).total_seconds() < 600


def test_the_page_is_for_this_machine_and_read_only(watched):
    for host in "localhost", "LOCALHOST:9", "127.0.0.1:80", "[::1]:80":
        assert fetch(watched.page_url, Host=host).status == 200
    for host in "example.com", "localhost.example.com:80", "127.0.0.1.example.com", "":
        for url in watched.page_url, watched.metrics_url:
            assert fetch(url, "/metrics", Host=host).status == 403
    for method in "POST", "PUT", "DELETE", "OPTIONS":
        assert fetch(watched.page_url, method=method).status == 405
    assert fetch(watched.page_url, "/../../etc/passwd").status == 404
    assert fetch(watched.metrics_url, "/").status == 404
    assert "default-src 'none'" in fetch(watched.page_url).headers["Content-Security-Policy"]
    assert "loopback" in refusal("--listen=127.0.0.1:0", "--status-page=0.0.0.0:0", "--insecure")
    busy = watched.page_url.removeprefix("http://")
    assert "in use" in refusal("--listen=127.0.0.1:0", f"--metrics={busy}")


class Page(HTMLParser):
    """The rows of each table, by its heading, and all tags and links."""

    def __init__(self, html):
        super().__init__()
        self.tables, self.tags, self.links = {}, [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]
        if tag == "tr":
            self.rows.append([])

    def handle_data(self, text):
        if self.tags[-1:] == ["h2"]:
            self.rows = self.tables.setdefault(text.strip(), [])
        elif self.tags[-1:] == ["td"] and text.strip():
            self.rows[-1].append(text)


def test_a_browser_shows_the_daemons_state_and_names_as_text(watched, tmp_path):
    with Session(Stub(watched.address), name=MARKUP) as session:
        x = session.placeholder(np.float32)
        product = session.op("MatMul", x, x, name=MARKUP)
        session.upload(np.zeros(3))

        def sampled():
            handle = session.run(keep(product), {x: np.ones((512, 512), np.float32)})
            if "MatMul" in watched.page():
                return True
            session.release(handle)

        wait_until(sampled)
        stalled = stalled_upload(session)
        wait_until(lambda: watched.metric("graphd_busy_calls") == 1)
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-proxy-server"]
        browser += ["--disable-background-networking", f"--user-data-dir={tmp_path}"]
        browser += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser += ["--enable-logging=stderr", "--dump-dom", watched.page_url]
        shown = subprocess.run(browser, capture_output=True, text=True, check=True, timeout=300)
        stalled.cancel()
    page, label = Page(shown.stdout), session.info.label
    assert "Content Security Policy" not in shown.stderr
    assert not {"script", "img"} & set(page.tags)
    assert set(page.links) == {"/style.css", "/metrics"}
    assert page.tables["Sessions"][1][:3] == [label, "default", MARKUP]
    assert [row[3:] for row in page.tables["Largest handles"][1:]] == [
        ["float32", "[512,512]", "1.0 MiB"],
        ["float64", "[3]", "24 B"],
    ]
    assert page.tables["Slowest nodes"][1][:2] == [MARKUP, "MatMul"]
    assert page.tables["Running work"][1][0] == "Upload"
