"""The examples of docs/extending.md, applied to a copy of the package."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A block belongs to the last file that its paragraph names.
EXAMPLE = re.compile(r"`([\w./]+)`[^`]*:\n\n```\w*\n(.*?)```", re.DOTALL)


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended")
    for name in ("calib", "emitters", "grammars", "isa"):
        shutil.copytree(ROOT / name, folder / name)
    page = (ROOT / "docs/extending.md").read_text()
    examples = EXAMPLE.findall(page)
    assert len(examples) == page.count("```") / 2
    for name, text in examples:
        assert name == "isa/operations.yaml" or not (folder / name).exists()
        (folder / name).parent.mkdir(exist_ok=True)
        with (folder / name).open("a") as file:
            file.write(text)
    return folder


def calib(copy, *words, status=0, **variables):
    environment = {**os.environ, "PYTHONPATH": str(copy), "XDG_CACHE_HOME": str(copy / "cache"), **variables}
    done = subprocess.run(
        [sys.executable, "-m", "calib", *words], cwd=copy, env=environment, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def proofs(copy, spec):
    built = json.loads(calib(copy, "build", spec, "--no-run", "--json", "--out", f"{spec}.out").stdout)
    return {
        name: held["stages"]["code"]["verdict"]
        for name, held in built["targets"]["host"]["parameters"].items()
    }


def test_a_new_instruction_is_proved(copy):
    assert proofs(copy, "instruction.cal") == {"sub_i64_latency": "pass", "sub_i64_throughput": "pass"}


def test_a_new_method_is_found_and_proved(copy):
    assert proofs(copy, "method.cal") == {"move_latency": "pass"}


def test_a_new_emitter_is_found_and_says_where_each_option_came_from(copy):
    calib(copy, "build", "emitter.cal")
    assert (copy / "outputs/chip/toy/toy.ini").read_text().splitlines() == [
        "l2_cycles = 14  # l2_latency 16 cycles (assumed), less 2 that toy adds",
        "window = 192  # rob_size 192 (default: nothing measured it)",
    ]
    assert (copy / "outputs/chip/toy-wide/toy.ini").read_text().splitlines() == [
        "l2_cycles = 9  # what-if: a raw option",
        "window = 512  # rob_size 512 (what-if)",
    ]


def test_a_new_runner_takes_the_benchmarks_to_its_simulator(copy):
    """The stand-in runs the program on this machine, so the value means nothing and is not looked at."""
    toy = copy / "toy"
    toy.write_text(
        '#!/bin/sh\ngrep -q "l2_cycles = 14" "$1" && shift && echo synthetic && chmod +x "$1" && exec "$@"\n'
    )
    toy.chmod(0o755)
    calib(copy, "build", "emitter.cal")
    built = json.loads(calib(copy, "build", "runner.cal", "--json", CALIB_TOY=str(toy)).stdout)
    model = built["targets"]["model"]
    attempt = model["parameters"]["mul_i64_latency"]["attempts"][0]
    assert model["provenance"]["simulator"] == "toy synthetic"
    assert json.loads((copy / "outputs/model" / attempt["raw"]).read_text())["points"]
