"""Makes the fuzzers' seeds: python -m tests.fuzz.seeds FOLDER [TESTS...].

It runs the test suite, and keeps the requests that the tests send and the files that they write.
"""

import collections
import hashlib
import sys
import tempfile
from pathlib import Path

import pytest

from tests.fuzz import files, recorder, saved_sessions
from tests.fuzz.conversations import seeds_of, walk
from tests.fuzz.messages import Conversation

LARGEST_SEED = 24 << 10
# Tests repeat themselves over types and shapes, which the fuzzers vary anyway.
MOST_SEEDS_OF_A_KIND = 4
SAVED_SESSIONS = {"requests": 400, "tensorflow": 60}


class Seeds:
    def __init__(self, folder):
        self.folder = folder
        self.kinds = collections.Counter()

    def add(self, fuzzer, data):
        if len(data) <= LARGEST_SEED:
            (self.folder / fuzzer).mkdir(parents=True, exist_ok=True)
            (self.folder / fuzzer / hashlib.sha1(data).hexdigest()).write_bytes(data)

    def add_saved_sessions(self, state_dir):
        """Of some of the conversations so far."""
        chosen = []
        for fuzzer, count in SAVED_SESSIONS.items():
            paths = sorted((self.folder / fuzzer).glob("*"))
            every = [Conversation.FromString(path.read_bytes()) for path in paths]
            small = [conversation for conversation in every if conversation.ByteSize() < 6000]
            chosen += small[:count] + [each for each in small if len(each.calls) > 3][:count]
        for seed in saved_sessions.seeds_of(chosen, state_dir):
            self.add("checkpoint", seed.SerializeToString())

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self, item):
        while recorder.conversations:
            for fuzzer, seed in seeds_of(recorder.conversations.popitem()[1]):
                if seed.ByteSize() > LARGEST_SEED:
                    continue
                kind = item.nodeid, frozenset(getattr(part, "op", "") for part in walk(seed))
                self.kinds[kind] += 1
                # The first few, and ever fewer of the rest.
                count = self.kinds[kind]
                if fuzzer == "onnx" or count <= MOST_SEEDS_OF_A_KIND or count**0.5 % 1 == 0:
                    self.add(fuzzer, seed.SerializeToString())


def main(folder, *tests):
    seeds = Seeds(Path(folder))
    recorder.start()
    with tempfile.TemporaryDirectory() as written:
        status = pytest.main(["--quiet", f"--basetemp={written}", *tests], plugins=[seeds])
        for fuzzer, data in files.seeds_in(Path(written)):
            seeds.add(fuzzer, data)
        seeds.add_saved_sessions(Path(written) / "state")
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
