"""Compiles master.proto into the package while that is built."""

import tempfile
from pathlib import Path
from typing import Any

from grpc_tools import protoc  # type: ignore[import-untyped]
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
PROTO = "graphd/v1/master.proto"
# An sdist has its own copy.
PROTO_ROOT = HERE / "proto" if (HERE / "proto").is_dir() else HERE.parent.parent / "proto"


def compile_protocol(root: Path) -> list[Path]:
    """Writes the descriptors and type stubs under `root`, and returns their paths."""
    descriptors, stubs = root / "graphd/v1/master.binpb", root / "graphd/v1/master_pb2.pyi"
    descriptors.parent.mkdir(parents=True, exist_ok=True)
    flags = [f"-I{PROTO_ROOT}", f"--descriptor_set_out={descriptors}", f"--pyi_out={root}"]
    if protoc.main(["protoc", *flags, PROTO]) != 0:
        raise RuntimeError(f"cannot compile {PROTO_ROOT / PROTO}")
    stubs.write_text("# mypy: ignore-errors\n" + stubs.read_text())
    return [descriptors, stubs]


class ProtocolHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        included = build_data["force_include"]
        if self.target_name == "sdist":
            included[str(PROTO_ROOT / PROTO)] = f"proto/{PROTO}"
        elif version == "editable":
            compile_protocol(HERE / "src")
        else:
            self.scratch = tempfile.TemporaryDirectory()
            root = Path(self.scratch.name)
            included.update({str(p): str(p.relative_to(root)) for p in compile_protocol(root)})
