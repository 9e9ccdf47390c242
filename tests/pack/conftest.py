"""One real packed run, of a made-up machine. Tests of values put synthetic samples in its place."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner

from calib.backends.cpu.host import host_arch
from calib.backends.cpu.pack import bundle
from calib.cli import main
from calib.places.local import process as local
from tests.pack.far import SPEC, compiler_for, reseal, system_tree, write_tree
from tests.synthetic import sample, visit_line


@dataclass
class Concluded:
    status: int
    stderr: str
    document: dict

    @property
    def parameters(self):
        return self.document["parameters"]


def calib(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@dataclass
class BroughtBack:
    """Where the raw results have been brought back to."""

    folder: Path

    @property
    def raw(self):
        return self.folder / "raw"

    @property
    def out(self):
        return self.folder / "out"

    def conclude(self, *flags, spec=SPEC, raw=None):
        (self.folder / "spec.cal").write_text(spec)
        result = calib(
            "build", self.folder / "spec.cal", "--from", raw or self.raw, "--out", self.out, *flags
        )
        file = self.out / "far" / "calibration.json"
        return Concluded(
            result.exit_code, result.stderr, json.loads(file.read_text()) if file.exists() else {}
        )

    def retime(self, cycles):
        """`cycles` maps a benchmark's name and a point to the cycles of one trip."""
        for row in (self.raw / "far/runs.tsv").read_text().splitlines()[1:]:
            name, _, file, outcome, _ = row.split("\t")
            if outcome == "ran":
                real = json.loads((self.raw / "far" / file).read_text().partition("\n")[0])
                points = [tuple(run["point"]) for run in real["points"]]
                line = visit_line({point: [sample(cycles(name, point))] * 6 for point in points})
                (self.raw / "far" / file).write_text(f"{line}\n" * 8)
        reseal(self.raw / "far")


def usual_cycles(name, point):
    if name == "chase":
        return 16 * (4 if point[0] <= 48 << 10 else 14)
    return 3 * int(name.rpartition("_")[2])


@pytest.fixture(scope="session")
def packed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("far away")
    (folder / "spec.cal").write_text(SPEC)
    with pytest.MonkeyPatch.context() as patch:
        for module, name, value in [
            (bundle, "WAITING_S", 0),
            (bundle, "SHORTEST_ROUND_S", 0),
            (local, "TIME_LIMIT_S", 2),
        ]:
            patch.setattr(module, name, value)
        assert calib("pack", folder / "spec.cal", "--out", folder / "a pack").exit_code == 0
    system = tmp_path_factory.mktemp("system")
    write_tree(
        system, system_tree(host_arch(), os.sched_getaffinity(0), l1d_kib=48, l3_kib=1100, free_mib=256)
    )
    # No Python is on this PATH.
    tools = tmp_path_factory.mktemp("tools")
    for (
        tool
    ) in "make sh as ld objdump awk cat cksum cmp cp cut date grep mkdir mv rm sed sort tr uname".split():  # noqa: SIM905
        (tools / tool).symlink_to(shutil.which(tool))
    environment = {"PATH": str(tools), "CC": str(compiler_for(system))}
    done = subprocess.run(
        ["make", "-j2", "run"], cwd=folder / "a pack", env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return folder / "a pack"


@pytest.fixture
def brought_back(packed, tmp_path):
    shutil.copytree(packed / "raw", tmp_path / "raw")
    made = BroughtBack(tmp_path)
    made.retime(usual_cycles)
    return made


@pytest.fixture
def run_calib():
    return calib
