"""`calib pack`, its grids, and the folder's own scripts."""

import json
import shutil
import subprocess

import pytest

from calib.backends.cpu.host import host_arch
from calib.core.trial import NotRun
from calib.pipeline.catalogue import read_spec
from calib.pipeline.pack.grid import grid_points
from calib.pipeline.pack.nearest import NearestPoint
from calib.pipeline.pack.question import Questions
from calib.places.recorded.checksum import cksum
from tests.synthetic import machine

TWO = """
target a = cpu() on ssh(host = "node1")
target b = cpu()
measure cores { method reported(fact = core_count) }
"""


@pytest.fixture
def pack(tmp_path, run_calib):
    def packed(text, *flags):
        (tmp_path / "spec.cal").write_text(text)
        return run_calib("pack", tmp_path / "spec.cal", "--out", tmp_path / "pack", *flags)

    return packed


@pytest.fixture
def conclude(tmp_path, run_calib):
    return lambda *flags: run_calib(
        "build", tmp_path / "spec.cal", "--from", tmp_path / "pack", "--out", tmp_path / "out", *flags
    )


def make(tmp_path, *words):
    return subprocess.run(["make", *words], cwd=tmp_path / "pack", capture_output=True, text=True)


@pytest.mark.parametrize("size", [0, 1, 255, 256, 70_000])
def test_the_checksum_is_that_of_cksum(size):
    data = bytes(i * 7 % 251 for i in range(size))
    assert cksum(data) == subprocess.check_output(["cksum"], input=data).decode().strip()


def test_targets_run_apart_and_earlier_results_are_kept(pack, conclude, tmp_path):
    pack(TWO)
    assert "has not been run" in conclude().stderr
    assert make(tmp_path, "run", "TARGETS=a").returncode == 0
    assert "the run of 'b' is missing" in conclude().stderr
    assert conclude("--target", "a").exit_code == 0

    make(tmp_path, "-n", "run", "TARGETS=a")
    assert not (tmp_path / "pack/earlier").exists()
    failed = make(tmp_path, "run", "TARGETS=b a", "CC=no-such-compiler")
    assert failed.returncode and "no C compiler" in failed.stderr and "have no results: b\n" in failed.stderr
    assert "the run of 'b' failed" in conclude().stderr
    assert (tmp_path / "pack/earlier/1/raw/a/machine.txt").is_file()
    assert conclude("--target", "a").exit_code == 0, "what is built runs with no compiler"

    (tmp_path / "pack/targets/a/jobs.txt").write_text("# edited\n")
    assert "has changed since it was packed" in make(tmp_path, "run", "TARGETS=a").stderr
    assert "altered targets/a/jobs.txt" in conclude("--target", "a").stderr


def test_a_partial_pack_concludes_its_own_part_and_no_more(pack, conclude, tmp_path):
    pack(TWO + "measure add: cycles { method latency(op = add_i64) }", "--target", "b", "--only", "cores")
    assert [path.name for path in (tmp_path / "pack/targets").iterdir()] == ["b"]
    assert make(tmp_path, "run").returncode == 0
    assert conclude().exit_code == 0
    parameters = json.loads((tmp_path / "out/b/calibration.json").read_text())["parameters"]
    assert (parameters["cores"]["status"], parameters["add"]["status"]) == ("reported", "not_run")
    assert "add: it was left out of the pack" in conclude("--only", "add").stderr
    assert conclude("--target", "a").exit_code == 2


def test_the_other_architecture_packs_without_its_compiler_and_will_not_build_here(
    pack, tmp_path, monkeypatch
):
    other = "aarch64" if host_arch() == "x86_64" else "x86_64"
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert (
            pack(
                f"target t = cpu(arch = {other})\nmeasure m: cycles {{ method latency(op = mul_i64) }}"
            ).exit_code
            == 0
        )
    built = make(tmp_path)
    assert built.returncode and f"for Linux on {other}" in built.stderr


def test_packing_again_replaces_the_pack_and_leaves_its_results(pack, tmp_path):
    pack("target t = cpu()\nmeasure m: cycles { method latency(op = mul_i64) }")
    (tmp_path / "pack/raw").mkdir()
    (tmp_path / "pack/raw/kept").touch()
    assert pack("target t = cpu()\nmeasure m: cycles { method chase(footprint = 8 KiB) }").exit_code == 0
    assert [path.name for path in (tmp_path / "pack").glob("targets/t/benchmarks/*.c")] == ["chase.c"]
    assert (tmp_path / "pack/raw/kept").exists()


def test_a_folder_of_other_files_is_not_packed_into(pack, tmp_path):
    (tmp_path / "pack").mkdir()
    (tmp_path / "pack/Makefile").write_text("mine")
    assert "holds other files" in pack(TWO).stderr
    assert (tmp_path / "pack/Makefile").read_text() == "mine"
    shutil.rmtree(tmp_path / "pack")
    assert (
        "nothing to measure"
        in pack('target t = cpu()\nassume clock = 3 GHz from "a list"\nemit gem5()').stderr
    )


def nearest_of(tmp_path, lines):
    (tmp_path / "spec.cal").write_text(f"target t = cpu()\n{lines}")
    spec = read_spec(tmp_path / "spec.cal")
    target, questions = spec.targets[0], Questions(spec)
    question = questions.of(target, target.definitions["m"])
    points = [point.arguments for point in grid_points(question, target, questions)]
    nearest = NearestPoint(
        {"m": question}, {"m": points}, machine(), lambda _, arguments: arguments in points
    )
    return lambda **wanted: nearest(question.measure, {**question.fixed, **wanted})[0]


def test_a_grid_follows_derives_and_units_and_ends_at_the_range(tmp_path):
    nearest = nearest_of(
        tmp_path,
        """measure entries { method tlb(level = l1, find = entries)  range 40 .. 100 }
           derive reach: KiB = entries * 4 KiB
           measure m: cycles { method chase(footprint = reach / 2) }""",
    )
    assert [nearest(footprint=n * 2048)["footprint"] / 2048 for n in (40, 64, 70, 73, 100)] == [
        40,
        64,
        64,
        80,
        100,
    ]
    with pytest.raises(NotRun, match="262,144 B"):
        nearest(footprint=128 * 2048)


def test_a_stride_is_never_moved(tmp_path):
    nearest = nearest_of(
        tmp_path,
        """measure line: B { method reported(fact = cache_line_size)  range 32 .. 256 }
           measure m: cycles { method strided_access(footprint = 1 MiB, stride = 4 * line) }""",
    )
    assert nearest(stride=256)["stride"] == 256
    with pytest.raises(NotRun):
        nearest(stride=264)


def test_a_sweep_that_no_machine_can_shorten_is_warned_of_or_refused(pack):
    unbounded = "measure {} {{ method tlb(level = l1, find = entries) }}\n"
    start = "target t = cpu()\n" + "".join(map(unbounded.format, "abc"))
    assert (
        "a `range` on what it reads"
        in pack(start + "measure m: cycles { method chase(footprint = a * 4 KiB) }").stderr
    )
    refused = pack(start + "measure m: cycles { method chase(footprint = a * b * c * 1 B) }")
    assert refused.exit_code == 2 and "a, b, c, which give too many points" in refused.stderr


def test_two_reported_figures_need_no_range(tmp_path):
    nearest = nearest_of(
        tmp_path,
        "use cpu.system\nmeasure m: cycles { method chase(footprint = core_count * reported_l2_size) }",
    )
    assert nearest(footprint=6 * 1280 * 1024)["footprint"] == 6 * 1280 * 1024


def test_a_cards_dependent_argument_is_packed_at_every_point(pack, tmp_path):
    lines = """target card = cuda(arch = sm_90a)
               measure l2: B { method reported(fact = l2_size) }
               measure m: cycles { method chase(level = L2, footprint = l2 / 4) }"""
    assert pack(lines).exit_code == 0
    measures = json.loads((tmp_path / "pack/pack.json").read_text())["targets"]["card"]["measures"]
    assert [12 << 20] in measures["m"]["points"]
    assert str(12 << 20) in (tmp_path / "pack/targets/card/plan.txt").read_text()


def test_a_question_changes_with_the_values_that_its_arguments_name(tmp_path):
    def asked(size):
        lines = (
            f'assume size = {size} from "a guide"\nmeasure m: cycles {{ method chase(footprint = size / 2) }}'
        )
        (tmp_path / "spec.cal").write_text(f"target t = cpu()\n{lines}")
        spec = read_spec(tmp_path / "spec.cal")
        return Questions(spec).of(spec.targets[0], spec.targets[0].definitions["m"]).digest()

    assert asked("1 MiB") == asked("1024 KiB") != asked("2 MiB")
