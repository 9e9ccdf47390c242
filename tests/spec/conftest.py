"""A small synthetic catalogue and library, so that these tests do not move with the shipped ones."""

import json
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import pytest

from calib.core.protocols.language import Catalogue, language, remote_places
from calib.core.signature import Argument, EmitterSignature, MethodSignature
from calib.spec import SpecErrors, load_spec

CPU_OP = Argument("op", "word", choices=("add_i64", "mul_i64"))
DESCRIBE = Argument("describe", "text", required=False)
FOOTPRINT = Argument("footprint", "quantity", "B", minimum=64, maximum=2**40, whole=True)
WHAT = Argument("what", "word", choices=("size", "ways"))

PLACES = remote_places()
METHODS = (
    MethodSignature("latency", "cpu", "cycles", (CPU_OP, DESCRIBE), one_of=("op", "describe")),
    MethodSignature("throughput", "cpu", "op/cycle", (CPU_OP,)),
    MethodSignature("chase", "cpu", "cycles", (FOOTPRINT,)),
    MethodSignature("clock", "cpu", "MHz"),
    MethodSignature("cache", "cpu", "", (WHAT,), unit_by="what", units={"size": "B", "ways": ""}),
    MethodSignature("kernel", "cpu", "cycles", (Argument("file", "file"),)),
    MethodSignature("latency", "cuda", "cycles", (Argument("op", "word", choices=("fma_fp32",)),)),
    MethodSignature("multiprocessors", "cuda"),
)
EMITTERS = (
    EmitterSignature(
        "gem5",
        "cpu",
        {"clock": "MHz", "l2_size": "B", "l3_ways": "", "dram_latency": "cycles"},
        ("numROBEntries",),
    ),
    EmitterSignature("accelsim", "cuda", {"clock": "MHz", "sm_count": "", "l2_size": "B"}),
)


@dataclass(frozen=True)
class SyntheticLanguage:
    """Only the arguments of its targets are the real back end's."""

    kind: str
    folder: Path

    def options(self):
        return language(self.kind).options()

    def libraries(self):
        return self.folder

    def facts(self):
        return {"clock": "MHz"}

    def methods(self):
        return tuple(method for method in METHODS if method.kind == self.kind)

    def counters(self):
        return {"l1d_hit_rate": "%", "ipc": ""}


LIBRARIES = {
    "cpu.cal": """
        library cpu
        use cpu.memory
        measure clock: MHz { method clock() }
        derive dram_time: ns = dram_latency / clock
        amend l1d_latency { known 4 from "synthetic" }
        check l1d_latency < dram_latency
    """,
    "cpu/memory.cal": """
        library cpu
        use cpu
        measure l1d_latency: cycles { method chase(footprint = l1d_size / 2)  range 2 .. 8 }
        measure l1d_size: B { method cache(what = size) }
        measure l2_size: B { method cache(what = size) }
        measure l3_ways { method cache(what = ways)  optional }
        measure dram_latency: cycles { method chase(footprint = 1 GB)  optional }
    """,
    "gpu.cal": """
        library cuda
        measure sm_count { method multiprocessors() }
    """,
}

SAVED = {
    "format": 1,
    "target": {"name": "host", "kind": "cpu", "arch": "x86_64"},
    "provenance": {},
    "parameters": {
        "clock": {"status": "assumed", "value": 2000, "unit": "MHz"},
        "l1d_size": {"status": "assumed", "value": 32, "unit": "KiB"},
        "odd": {"status": "assumed", "value": 1, "unit": "furlongs"},
    },
}


class SpecFolder:
    """A folder to write specs in."""

    def __init__(self, folder, libraries):
        self.folder = folder
        self.libraries = libraries
        self.write("saved.json", json.dumps(SAVED))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
        return path

    def load(self, text):
        kinds = {kind: SyntheticLanguage(kind, self.libraries) for kind in ("cpu", "cuda")}
        return load_spec(self.write("spec.cal", text), Catalogue(kinds, EMITTERS, PLACES))

    def targets(self, text):
        return {target.name: target for target in self.load(text).targets}

    def host(self, text):
        return self.targets(dedent(text) + "\ntarget host = cpu()")["host"]

    def messages(self, text):
        """The errors, or else the warnings, as they would be printed."""
        try:
            printed = "\n".join(self.load(text).warnings)
        except SpecErrors as errors:
            printed = errors.render()
        return printed.replace(f"{self.folder}/", "").replace(f"{self.libraries}/", "")

    @staticmethod
    def value(formula, **known):
        """`known` gives each name as (value, unit), and `big.x` as `big_x`."""
        return formula.evaluate(lambda reference: known[str(reference).replace(".", "_")])


@pytest.fixture(scope="session")
def cache_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("cache")
        patch.setenv("XDG_CACHE_HOME", str(folder))
        yield folder


@pytest.fixture(scope="session")
def libraries(tmp_path_factory, cache_home):
    folder = tmp_path_factory.mktemp("libraries")
    for name, text in LIBRARIES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(dedent(text))
    return folder


@pytest.fixture
def specs(tmp_path, libraries):
    return SpecFolder(tmp_path, libraries)


@pytest.fixture(scope="session")
def shared_specs(tmp_path_factory, libraries):
    """For hypothesis, which does not renew a fixture between examples."""
    return SpecFolder(tmp_path_factory.mktemp("specs"), libraries)


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"
