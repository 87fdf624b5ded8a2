"""A pretrained encoder through graphctl and the two search examples, against ONNX Runtime."""

import os
import re
import runpy
import subprocess
import sys
from pydoc_data.topics import topics

import numpy as np
import pytest

from tests.support import minilm
from tests.support.daemon import BIN, ROOT
from tests.support.onnx_models import run_in_onnx_runtime

SEARCH = ROOT / "client/examples/semantic_search/search.py"
QUERIES = [
    "How do I leave a loop early?",
    "What happens when an error is not caught?",
    "Which values count as false?",
]


@pytest.fixture(scope="module")
def sentences():
    """Prose from Python's language reference."""
    names = ["break", "continue", "for", "while", "truth", "exceptions", "try", "raise", "naming"]
    names += ["function", "class", "import", "assignment", "calls", "comparisons", "objects"]
    text = " ".join(" ".join(topics[name] for name in names).split())
    found = re.findall(r"(?<=\. )[A-Z][^.*=>]{30,160}\.", text)
    return list(dict.fromkeys(found))[:300]


def embed(texts):
    feeds = minilm.tokenize(texts)
    tokens = run_in_onnx_runtime(minilm.model_path(), feeds)[minilm.OUTPUT]
    mask = feeds["attention_mask"][..., None]
    mean = (tokens * mask).sum(axis=1) / mask.sum(axis=1)
    return mean / np.linalg.norm(mean, axis=1, keepdims=True)


def check_answers(sentences, rows, scores):
    cosines = embed(QUERIES) @ embed(sentences).T
    best = np.argsort(-cosines)[:, :3]
    np.testing.assert_array_equal(rows, best)
    expected = np.take_along_axis(cosines, best, axis=1)
    np.testing.assert_allclose(scores, expected, rtol=0, atol=minilm.TOLERANCE)


@pytest.mark.parametrize(("count", "repeats"), [(1, 1), (5, 1), (1, 20)])
def test_graphctl_run(daemon, sentences, tmp_path, count, repeats):
    feeds = minilm.tokenize([text * repeats for text in sentences[:count]])
    command = [BIN / "graphctl", "run", minilm.model_path(), "--out", tmp_path / "out"]
    for name, value in feeds.items():
        np.save(tmp_path / name, value)
        command += ["--feed", f"{name}={tmp_path / name}.npy"]
    subprocess.run([*command, "--target", daemon.address], check=True)

    actual = np.load(tmp_path / "out" / f"{minilm.OUTPUT}.npy")
    expected = run_in_onnx_runtime(minilm.model_path(), feeds)[minilm.OUTPUT]
    np.testing.assert_allclose(actual, expected, rtol=0, atol=minilm.TOLERANCE, strict=True)


def test_semantic_search(daemon, sentences, tmp_path):
    assert len(sentences) >= 200
    files = {tmp_path / "sentences.txt": sentences, tmp_path / "queries.txt": QUERIES}
    for path, lines in files.items():
        path.write_text("\n".join(lines), encoding="utf-8")
    prepare = ROOT / "client/examples/semantic_search/prepare.py"
    subprocess.run([sys.executable, prepare, *files, tmp_path], check=True)
    environment = os.environ | {"GRAPHD_TARGET": daemon.address}
    report = subprocess.check_output(
        [BIN / "semantic_search", tmp_path], env=environment, encoding="utf-8"
    )

    answers = np.float64(re.findall(r"^  (\S+)  #(\d+)", report, re.MULTILINE))
    scores, rows = answers.reshape(len(QUERIES), -1, 2).transpose(2, 0, 1)
    check_answers(sentences, rows, scores)

    assert f"{4 * 384 * len(sentences)} bytes in 1 handle" in report
    assert int(re.search(r"received: (\d+)", report)[1]) < 200 * len(QUERIES)


def test_search_of_a_folder(daemon, sentences, tmp_path):
    sentences = sentences[:100]
    (tmp_path / "more").mkdir()
    (tmp_path / "first.md").write_text("\n\n".join(sentences[:50]), encoding="utf-8")
    (tmp_path / "more/SECOND.TXT").write_text("\n\n".join(sentences[50:]), encoding="utf-8-sig")
    for ignored in "._first.md", "queries.csv":
        (tmp_path / ignored).write_text("\n\n".join(QUERIES))
    command = [sys.executable, SEARCH, tmp_path, "--target", daemon.address]
    report = subprocess.check_output(command, input="\n".join(QUERIES), encoding="utf-8")

    answers = re.findall(r"^  (\S+)  \S+:(\d+)  (.*)", report, re.MULTILINE)
    rows = [sentences.index(text) for _, _, text in answers]
    assert [int(line) for _, line, _ in answers] == [row % 50 * 2 + 1 for row in rows]
    scores = [float(score) for score, _, _ in answers]
    check_answers(sentences, *(np.reshape(part, (len(QUERIES), 3)) for part in (rows, scores)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_search_reads_text_as_editors_save_it(tmp_path, encoding, newline):
    path = tmp_path / "notes.txt"
    text = "The café opens at nine,\n  and it’s closed on Sundays.\n \t\n\nA coffee costs €3."
    path.write_text(text, encoding=encoding, newline=newline)
    assert list(runpy.run_path(SEARCH)["read_file"](path)) == [
        (f"{path}:1", "The café opens at nine, and it’s closed on Sundays."),
        (f"{path}:5", "A coffee costs €3."),
    ]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_search_names_a_file_in_another_encoding(tmp_path, encoding):
    path = tmp_path / "notes.txt"
    path.write_text("The café opens at nine.", encoding=encoding)
    with pytest.raises(SystemExit, match=r"notes\.txt must be saved as UTF-8"):
        list(runpy.run_path(SEARCH)["read_file"](path))
