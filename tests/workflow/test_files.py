"""The workflow file: references, placeholders, modes, and what a mistake in it says."""

import os
import pty
import re
import shutil
from html.parser import HTMLParser

import ase.io
import numpy as np
import pytest

from tests.support.atoms import argon
from tests.support.daemon import ROOT
from tests.support.workflows import FAILED, Project, simulation

FLOW = """\
placeholders: {temperature: 10, stem: in}
sessions:
  _scan: scan
operations:
  scan:
    type: compute
    builder: ${op:read}
    worker: ${vx:computer}
  read:
    type: read_stru
    fname: ${placeholders.stem}.xyz
variables:
  argon: {type: potter, name: lj, params: {sigma: 3.4, epsilon: 0.01}}
  md:
    type: driver
    task: md
    init:
      temp: ${placeholders.temperature}
      md_style: nvt
  here: {type: scheduler, backend: local}
  computer:
    type: computer
    potter: ${vx:argon}
    driver: ${vx:md}
    scheduler: ${vx:here}
"""


def temperatures(project, count=1):
    return [round(project.frames(worker)[0].get_temperature(), 6) for worker in range(count)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "vx:computer",
            "vx:_computer",
            "8: unknown variable '_computer'; did you mean 'computer'?",
        ),
        ("op:read", "op:reed", "7: unknown operation 'reed'; did you mean 'read'?"),
        ("op:read", "vx:read", "7: 'read' is an operation; did you mean ${op:read}?"),
        ("op:read", "po:read", "7: unknown kind of reference 'po'"),
        ("op:read}", "op:read", "7: '${op:read' lacks its closing brace"),
        ("op:read", "op:scan", "7: the references form a cycle: scan -> scan"),
        ("vx:md", "vx:argon", "24: 'driver' must be a driver, but 'argon' is a potter"),
        ("_scan: scan", "_scan: scam", "3: unknown operation 'scam'; did you mean 'scan'?"),
        ("_scan: scan", "_scan: scan, read", "3: a session entry takes one operation"),
        ("_scan: scan", "../up: scan", "3: '../up' cannot be the name of one folder"),
        ("read_stru", "read_str", "10: unknown type 'read_str'; did you mean 'read_stru'?"),
        ("fname", "fnam", "11: unknown key 'fnam' in 'read'; did you mean 'fname'?"),
        ("temp:", "tmep:", "18: unknown key 'tmep' in 'init'; did you mean 'temp'?"),
        ("temp:", "temperature:", "18: unknown key 'temperature' in 'init'; did you mean 'temp'?"),
        (
            "stem: in}\nsessions:\n  _scan:",
            "stem: in, names: a}\nmode: cyc\nsessions:\n  init: scan\n  iter:",
            "1: the mode 'cyc' names its folders itself",
        ),
        ("variables", "variabels", "12: unknown key 'variabels'; did you mean 'variables'?"),
        (
            "s.stem",
            "s.stern",
            "11: unknown name 'stern' in ${placeholders.stern}; did you mean 'stem'",
        ),
        ("}.xyz", "}n.xyz", "11: there is no file 'inn.xyz'; did you mean 'in.xyz'?"),
        ("stem: in", "stem: '${placeholders.stem}'", "1: 'stem' is defined by itself"),
        ("stem: in", "stem: '${json:none.json}'", "1: cannot read none.json"),
        ("stem: in", "stem: ${placeholders.x}", "between [ ] or { }, a ${...} needs quotes"),
        ("stem: in", "stem: &a [*a]", "1: the file is too large or too deeply nested"),
        ("temperature: 10", "temperature: hot", "1: 'temp' must be a number, got 'hot'"),
        ("temperature: 10", "temperature: -5", "1: 'temp' must be above zero"),
        ("temperature: 10", "temperature: []", "'temp' is an empty list"),
        ("temperature: 10", "temperature: '9:1:1'", "1: '9:1:1' is not a range"),
        ("task: md", "task: md\n    task: min", "17: the key 'task' is there twice"),
        ("    task: md", "\ttask: md", "16: this is not valid YAML"),
        (FLOW, ", " + FLOW, "1: this is not valid YAML: no value can start here"),
        ("sessions:", "sessions:\u00a0", "no-break spaces"),
        ("nvt", "npt", "19: graphd has no barostat for 'npt'"),
        ("local", "pbs", "20: graphd has no scheduler for PBS"),
        ("local", "lsf", "20: graphd has no scheduler for LSF"),
        ("name: lj", "name: mace", "13: unknown name 'mace'"),
        ("variables:", "variables:\n  idle: {type: drive}", "13: unknown type 'drive'"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(project, old, new, message):
    output = project.write(FLOW.replace(old, new), argon(1)).run(status=FAILED)
    assert message in output and "flow.yaml:" in output
    assert sorted(os.listdir(project.folder)) == ["flow.yaml", "in.xyz"]


def test_every_faulty_node_is_named_once(project):
    project.write(FLOW.replace("fname", "fnam").replace("temp:", "tmep:"))
    assert re.findall(r"yaml:(\d+)", project.run(status=FAILED)) == ["18", "11"]


def test_unused_nodes_are_not_built(project):
    unused = """\
  gone: {type: potter, name: deepmd, params: {model: gone.pb}}
  damaged: {type: potter, name: deepmd, params: {model: in.xyz}}
  queue: {type: scheduler, backend: pbs}
"""
    assert "26: warning, in the unused 'gone'" in project.write(FLOW + unused, argon(1)).run()


def test_feeds(project):
    project.write(FLOW, argon(1))
    shutil.move(project / "in.xyz", project / "007.xyz")
    project.run("--feed", "temperature=1e1,20.5, 30", "stem=007")
    assert temperatures(project, 3) == [10, 20.5, 30]
    project.run("--feed", "names=other", "--feed", "stem=007", "-d", "out/deep")
    assert (project / "out/deep/other/0002.scan/w0/FINISHED").exists()


@pytest.mark.parametrize(
    ("feed", "message"),
    [
        ("temperatur=1", "never uses the placeholder 'temperatur'; did you mean 'temperature'?"),
        ("temperature=1,,2", "a value is empty"),
        ("temperature=1,warm", "--feed temperature: 'temp' must be a number, got 'warm'"),
        ("temperature", "--feed takes KEY=VALUE"),
        ("stem=${op:scan}", "there is no file '${op:scan}.xyz'"),
        ("names=a,b", "2 names for 1 session"),
    ],
)
def test_bad_feeds(project, feed, message):
    assert message in project.write(FLOW, argon(1)).run("--feed", feed, status=FAILED)


def test_other_files_templates_and_dotted_paths(project):
    (project / "t.json").write_text('{\n\t"all": [{"t": 5e0}, {"t": 7}]\n}')
    (project / "md.yaml").write_text("<<: {task: md}\ntemp: ${placeholders.data.all[1].t}")
    workflow = simulation({"temp": 1, "template": "${yaml:${placeholders.name}.yaml}"})
    workflow["placeholders"] = {"data": "${json:t.json}", "name": "md"}
    workflow["operations"]["scan"]["builder"] = "${structure:${operations.read.fname}}"
    workflow["variables"]["computer"]["scheduler"] = {"backend": "local"}
    project.write(workflow, argon(1)).run()
    assert temperatures(project) == [7]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows(project, encoding):
    project.write("", argon(1))
    (project / "flow.yaml").write_text(FLOW, encoding, newline="\r\n")
    project.run()
    assert temperatures(project) == [10]


def test_entries_share_their_nodes(project):
    output = project.write(
        FLOW.replace("_scan: scan", "_read: read\n  _scan: scan"), argon(1)
    ).run()
    assert output.count("0000.read: done") == 1
    assert (project / "_scan/0000.read").resolve() == project / "_read/0000.read"
    assert "read: cached" in project.run()


@pytest.mark.parametrize(
    ("mode", "sessions", "folders"),
    [
        ("configs: {mode: active}", "_scan: scan", ["_scan/iter.0000", "_scan/iter.0001"]),
        ("mode: otf", "_scan: scan", [f"_scan/iter.000{i}" for i in range(3)]),
        ("mode: cyc\nrepeat: 2", "{init: read, iter: scan}", ["iter.0000", "iter.0001"]),
    ],
)
def test_modes_that_repeat(project, mode, sessions, folders):
    project.write(FLOW.replace("_scan: scan", sessions) + mode, argon(1)).run()
    found = sorted(project.folder.glob("**/iter.*/FINISHED"))
    assert found == [project / folder / "FINISHED" for folder in folders]


def test_a_dry_run_prints_the_tree(project):
    project.write(FLOW, argon(1)).run()
    assert project.run("--dry-run", "--feed", "temperature=10,20").splitlines() == [
        "_scan",
        "└─ 0002.scan (compute): would run, 2 simulations, 1 cached, 1 to start",
        "   ├─ 0000.read (read_stru): cached, 1 structure",
        "   └─ computer (computer)",
    ]


def test_the_report_keeps_names_as_text(project):
    name = "<img src=x onerror=alert(1)> #1"
    workflow = simulation({"task": "md", "steps": 3, "temp": [10, 20]})
    workflow["operations"][name] = workflow["operations"].pop("scan")
    project.write(workflow | {"sessions": {"<b>": name}}, argon(1)).run()
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed((project / "<b>/report.html").read_text())
    assert "img" not in dict(tags)
    links = [attributes["href"] for tag, attributes in tags if tag == "a"]
    assert links[-1] == "0002.%3Cimg%20src%3Dx%20onerror%3Dalert%281%29%3E%20%231/w1/cand0/traj.xyz"
    assert "Temperature, K" in [attributes.get("aria-label") for _, attributes in tags]


def test_a_terminal_gets_a_bar(project):
    project.write(simulation({"task": "md", "steps": 10**9, "dump_period": 100}), argon(1))
    screen, terminal = pty.openpty()
    with project.start(output=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"left" not in shown:
            shown += os.read(screen, 1000)
        process.terminate()
    os.close(screen)
    assert re.search(rb"\r\[-+\] +0% \d+/1000000000 steps, [\d.]+ steps/s, [\d:]+ left", shown)


def test_the_shipped_example_with_a_private_daemon(tmp_path):
    project = Project(shutil.copytree(ROOT / "client/examples/argon_scan", tmp_path / "example"))
    project.write((project / "scan.yaml").read_text().replace("steps: 4000", "steps: 100"))
    output = project.run("--feed", "temperatures=50,150,300")
    assert re.search(r"^300/300 steps, [\d.]+ steps/s", output, re.MULTILINE) and "\r" not in output
    assert temperatures(project, 3) == [50, 150, 300]
    last = ase.io.read(project / "_scan/0003.last_frames/frames.xyz", ":")
    for worker, frame in enumerate(last):
        assert np.array_equal(frame.get_forces(), project.frames(worker)[-1].get_forces())


def test_the_docs_list_every_type_and_key(project):
    """A far-off name makes the message list all that there are."""
    page = (ROOT / "docs/workflows.md").read_text()

    def valid(section, node):
        workflow = {"sessions": {"s": "x"}, "operations": {"x": {"type": "constant", "value": 1}}}
        workflow.setdefault(section, {})["y"] = node
        output = project.write(workflow).run(status=FAILED)
        found = re.search(r", of (.*)|did you mean '(.*)'", output)
        return (found[1] or found[2]).split(", ")

    for section in ("variables", "operations"):
        for name in valid(section, {"type": "?" * 40}):
            keys = valid(section, {"type": name, "?" * 40: 1})
            assert [word for word in [name, *keys] if f"`{word}`" not in page] == []


def test_aliases_cannot_multiply_a_long_text(project):
    lists = [f"  l{i}: &l{i} [{', '.join([f'*l{i - 1}'] * 9)}]" for i in range(1, 6)]
    project.write("\n".join(["placeholders:", f"  l0: &l0 {'x' * 100_000}", *lists]))
    assert "too large" in project.run(status=FAILED)


def test_a_feed_cannot_nest_without_end(project):
    output = project.write(FLOW).run("--feed", "a." * 60_000 + "a=1", status=FAILED)
    assert "too deeply nested" in output
