import hashlib
from types import ModuleType, SimpleNamespace

import pytest

from calib.core.checked_spec import Place
from calib.core.errors import BadInput
from calib.core.formula import Reference
from calib.core.protocols.language import Catalogue
from calib.core.signature import INDEX, Option
from calib.spec import load_spec


@pytest.mark.parametrize(
    ("name", "defines"),
    [
        ("custom", "far_time"),
        ("gpu", "sm_count"),
        ("h100-published", "dram_bus_width"),
        ("host", "l1d_size"),
        ("new-instruction", "deposit_latency"),
    ],
)
def test_the_examples_check_as_written(specs, examples, name, defines):
    (target,) = specs.load((examples / f"{name}.cal").read_bytes()).targets
    assert defines in target.definitions


def test_a_target_keeps_its_options_and_its_place(specs):
    targets = specs.targets("""
        target node = cpu(core = 2, arch = aarch64) on slurm(partition = "icelake", gpus = 2,
            time_limit = 2 h, exclusive = true, constraint = [fast, "a b"], memory = 4GB)
        target card = cuda(arch = sm_130, device = 1, like = sm_120a)
    """)
    assert targets["node"].options == {"core": 2, "arch": "aarch64"}
    settings = {"partition": "icelake", "gpus": "2", "exclusive": True, "constraint": ("fast", "a b")}
    assert targets["node"].place == Place(
        "slurm", {**settings, "memory": 4096, "time_limit": 7200}, is_remote=True
    )
    assert targets["card"].options == {"arch": "sm_130", "device": 1, "like": "sm_120a"}


def test_each_top_level_line_goes_to_the_targets_that_it_fits(specs):
    spec = specs.load("""
        use cpu.memory
        use gpu
        target host = cpu()
        target card = cuda()
        measure add: cycles { method latency(op = add_i64) }
        measure fma: cycles { method latency(op = fma_fp32) }
        derive half = sm_count / 2
        derive quarter = half / 2
        assume l3_ways = 16
        assume clock = 1 GHz
        amend l1d_latency { optional }
        check add < l1d_latency
        emit gem5()
        emit accelsim()
    """)
    host, card = spec.targets
    assert list(card.definitions) == ["sm_count", "fma", "half", "quarter", "clock"]
    assert set(host.definitions) & set(card.definitions) == {"clock"}
    assert {"add", "l3_ways"} <= set(host.definitions)
    assert (len(host.checks), len(card.checks)) == (2, 0)
    assert [emit.emitter for emit in host.emits + card.emits] == ["gem5", "accelsim"]
    assert spec.warnings == ()


def test_a_library_used_in_a_block_is_for_that_target_alone(specs):
    targets = specs.targets("target a = cpu() { use cpu }  target b = cpu()")
    assert "clock" in targets["a"].definitions
    assert targets["b"].definitions == {}


def test_a_file_reached_by_several_ways_is_read_once(specs):
    specs.write("a.cal", 'use "b.cal"  use cpu  use "spec.cal"  check l2_size > 0')
    specs.write("b.cal", 'use "./a.cal"  use cpu.memory')
    (host,) = specs.load('use "a.cal"  target host = cpu() { use "b.cal" }').targets
    assert sorted(check.text for check in host.checks) == ["l1d_latency < dram_latency", "l2_size > 0"]


def test_a_target_comes_after_the_one_that_it_reads(specs):
    spec = specs.load(
        "use cpu  target model = cpu() { assume l2_size = 2 * host.l2_size }  target host = cpu()"
    )
    assert [target.name for target in spec.targets] == ["host", "model"]
    assert spec.targets[1].definitions["l2_size"].reads == {Reference("host", "l2_size")}


def test_a_line_that_compares_two_targets_goes_to_the_later_one(specs):
    spec = specs.load("""
        use cpu
        target a = cpu()
        target b = cpu()
        derive ratio = a.clock / b.clock
        check a.l2_size == b.l2_size
    """)
    a, b = spec.targets
    assert "ratio" not in a.definitions
    assert b.definitions["ratio"].reads == {Reference("a", "clock"), Reference(None, "clock")}
    assert (len(a.checks), len(b.checks)) == (1, 2)


def test_a_loaded_target_takes_its_names_from_the_file_and_no_library_lines(specs):
    saved = specs.targets("""
        use cpu
        target host = cpu()
        measure add: cycles { method latency(op = add_i64) }
        derive half = l1d_size / 2
        target saved = load("saved.json") {
            assume l1d_size = 1 MB
            emit gem5(name = "fast", clock = 2 * clock)
        }
    """)["saved"]
    assert (saved.kind, saved.loaded.parameters["clock"].value) == ("cpu", 2000)
    assert list(saved.definitions) == ["l1d_size", "half"]
    assert saved.definitions["half"].unit == "KiB"
    assert specs.value(saved.definitions["l1d_size"].formula) == 1024
    assert (saved.checks, saved.emits[0].folder) == ((), "gem5-fast")


def test_load_falls_back_to_the_current_folder_and_takes_a_folder(specs, tmp_path_factory, monkeypatch):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (elsewhere / "out").mkdir()
    (specs.folder / "saved.json").rename(elsewhere / "out" / "calibration.json")
    monkeypatch.chdir(elsewhere)
    assert specs.targets('target saved = load("out")')["saved"].loaded.target.arch == "x86_64"


def test_the_digest_follows_the_users_files(specs):
    alone = "target host = cpu()\nuse cpu\n"
    assert specs.load(alone).digest == hashlib.sha256(alone.encode()).hexdigest()
    digests = set()
    for number in (1, 2):
        specs.write("facts.cal", f"assume l3_ways = {number}")
        digests.add(specs.load(alone + 'use "facts.cal"').digest)
    assert len(digests) == 2


@pytest.mark.parametrize("name", ["absent.cal", "."])
def test_a_spec_that_cannot_be_read_is_bad_input(tmp_path, name):
    with pytest.raises(BadInput, match="cannot read"):
        load_spec(tmp_path / name, Catalogue({}, (), {}))


def test_a_loop_makes_a_matrix_of_instance_types_and_regions(specs):
    targets = specs.targets("""
        for type in ["c7i.large", "c7g.large"] { for where in ["us-east-1"] {
            target ${type}_${where} = cpu() on aws(instance = type, region = where)
        } }
    """)
    assert targets["c7g_large_us_east_1"].place.options == {"instance": "c7g.large", "region": "us-east-1"}


def test_a_new_kind_of_target_and_a_new_place_bring_their_own_arguments(specs):
    kind = ModuleType("synthetic")
    vars(kind).update(
        options=lambda: {"slice": INDEX}, libraries=lambda: specs.libraries, methods=tuple, facts=dict
    )
    place = SimpleNamespace(options=lambda: {"queue": Option("text", "a queue's name", required=True)})
    catalogue = Catalogue({"npu": kind}, (), {"farm": place})
    (target,) = load_spec(
        specs.write("a.cal", "target t = npu(slice = 1) on farm(queue = q)"), catalogue
    ).targets
    assert (target.kind, target.options, target.is_remote) == ("npu", {"slice": 1}, True)
    with pytest.raises(BadInput, match="farm needs its queue, which is a queue's name"):
        load_spec(specs.write("a.cal", "target t = npu() on farm()"), catalogue)
