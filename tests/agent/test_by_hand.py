"""A person's or a coding agent's way: `calib brief`, a saved answer, `calib pack` and `calib adopt`."""

import json
import subprocess

import pytest

from calib.agent import adoption
from calib.backends.cpu.pack import bundle
from calib.core import resources
from calib.core.errors import BadInput
from calib.isas import tables as isa
from tests.agent.fills import ROTATE, SPEC


def test_the_brief_is_the_models_and_says_where_to_save_the_answer(bench, endpoint):
    endpoint.says("no")
    bench.spec.write_text(f"target t = cpu(){SPEC}")
    printed = bench.calib("brief", "turn_latency").stdout
    bench.build(f"agent(tries = 1){SPEC}", "--model", "m")
    assert printed.startswith(endpoint.told(0)) and str(bench.fill_path()) in printed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_answer_is_judged_and_recorded_with_its_author(bench, encoding):
    bench.fills.mkdir()
    answer = json.dumps({**ROTATE, "start": 12345, "author": "a coding agent"}, indent=1)
    bench.fill_path().write_text(f"```json\n{answer}\n```\n", encoding=encoding, newline="\r\n")
    assert bench.build(SPEC, "--no-run").status == 0
    assert (bench.saved()["author"], bench.saved()["passed"]) == ("a coding agent", "code")
    assert [path.read_text(encoding)[:3] for path in bench.fills.glob("earlier/*")] == ["```"]


def test_a_note_in_a_saved_record_is_kept_when_the_record_is_written_again(bench):
    bench.save(ROTATE)
    bench.build(SPEC, "--no-run")
    bench.save(noted := {**bench.saved(), "why": "mine"})
    assert "is kept as" in bench.build(SPEC).stderr
    assert [json.loads(path.read_text()) for path in bench.fills.glob("earlier/*")] == [noted]


def test_only_a_fill_that_gave_a_value_as_it_stands_is_adopted(bench):
    bench.save({**ROTATE, "author": "an agent"})
    bench.build(SPEC, "--no-run")
    assert "has not given a value" in bench.calib("adopt", "turn_latency", "--print").stderr
    bench.build(SPEC)
    assert bench.calib("adopt", "turn_latency", "--print").exit_code == 0
    bench.save({**bench.saved(), "holes": {**ROTATE, "start": "77"}})
    assert "no accepted fill" in bench.calib("adopt", "turn_latency", "--print").stderr
    assert bench.build(SPEC).status == 0 and bench.saved()["author"] == "an agent, and then edited"


def test_a_failed_answer_stays_and_the_next_brief_says_what_failed(bench):
    bench.save(wrong := {**ROTATE, "computes": "return x + 1;"})
    built = bench.build(SPEC)
    assert built.status == 1 and "calib brief" in built.stdout and bench.saved() == wrong
    assert (
        "and `computes` gives 0x12345678a"
        in bench.calib("brief", "t.turn_latency", "--out", bench.out).stdout
    )


def test_a_model_that_replaces_a_failed_answer_is_shown_it_and_it_is_kept(bench, endpoint):
    endpoint.says(ROTATE)
    bench.save(wrong := {**ROTATE, "computes": "return x + 1;"})
    assert bench.build(SPEC, "--model", "m").status == 0 and "return x + 1;" in endpoint.told()
    assert [json.loads(path.read_text()) for path in bench.fills.glob("earlier/*")] == [wrong]


@pytest.mark.parametrize(("name", "said"), [("turn_latncy", "did you mean"), ("ghz", "has no holes")])
def test_a_brief_for_what_cannot_be_filled_is_bad_input(bench, name, said):
    bench.spec.write_text(f"target t = cpu(){SPEC} measure ghz: MHz {{ method clock() }}")
    result = bench.calib("brief", name)
    assert result.exit_code == 2 and said in result.stderr


def test_a_pack_takes_only_a_vetted_fill_and_its_run_is_concluded_with_that_one(bench, monkeypatch):
    monkeypatch.setattr(bundle, "WAITING_S", 0)
    monkeypatch.setattr(bundle, "SHORTEST_ROUND_S", 0)
    bench.spec.write_text(f"target t = cpu(){SPEC}")
    pack = bench.folder / "pack"
    missing = bench.calib("pack", "--out", pack)
    assert missing.exit_code == 3 and "calib brief" in missing.stderr
    bench.save({**ROTATE, "computes": "return exit(0);"})
    assert bench.calib("pack", "--out", pack).exit_code == 1 and not pack.exists()

    bench.save(ROTATE)
    assert bench.calib("pack", "--out", pack).exit_code == 0
    subprocess.run(["make", "run"], cwd=pack, check=True, capture_output=True)
    held = bench.build(SPEC, "--from", pack / "raw").parameters["turn_latency"]
    assert held["stages"]["code"]["verdict"] == "pass" and held["fill"]["instruction"] == ROTATE["asm"]
    assert held["attempts"][0]["samples_taken"]
    bench.save({**ROTATE, "start": "77"})
    assert bench.build(SPEC, "--from", pack / "raw").status == 2


@pytest.fixture
def own_tables(tmp_path, monkeypatch):
    from calib.backends.cpu import methods
    from calib.core.protocols.language import method_signatures

    def forget():
        for table in (isa.operations, methods.timed_methods, method_signatures):
            table.cache_clear()

    (tmp_path / "isa").mkdir()
    monkeypatch.setenv("CALIB_ISA", str(tmp_path / "isa"))
    yield forget
    monkeypatch.undo()
    forget()


def test_an_adopted_fill_is_an_operation_that_needs_no_fill(bench, own_tables):
    bench.save({**ROTATE, "author": 'a "coding"\nagent: [x]'})
    bench.spec.write_text(f"target t = cpu(){SPEC}")
    assert bench.calib("adopt", "turn_latency").exit_code == 2
    bench.build(SPEC)
    assert bench.calib("adopt", "turn_latency", "--as", "add_i64").exit_code == 2
    assert bench.calib("adopt", "turn_latency", "--as", "rotate_i64").exit_code == 0
    own_tables()
    built = bench.build("measure rate: op/cycle { method throughput(op = rotate_i64) }", "--no-run")
    assert built.status == 0 and "`ror` in" in built.parameters["rate"]["stages"]["code"]["reason"]


def test_an_installed_table_is_not_added_to(monkeypatch):
    monkeypatch.setattr(adoption, "data_folder", lambda name: resources.PACKAGE / "data" / name)
    with pytest.raises(BadInput, match="would be lost"):
        adoption.add_to_table("rotate_i64", ("operations.yaml",), "")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('neg_i64: {type: uint64_t, x86_64: "neg {x}"}', "neg_i64 lacks 'bank'"),
        ("neg_i64: 3", "neg_i64 is no entry"),
        ("neg_i64: {", "is not YAML"),
        ("- neg_i64", "must map"),
        ("add_i64: {}", "already has an instruction called add_i64"),
    ],
)
def test_a_faulty_table_of_ones_own_is_named(own_tables, tmp_path, text, said):
    (tmp_path / "isa/operations.yaml").write_text(text)
    own_tables()
    with pytest.raises(BadInput, match=f"operations.yaml.*{said}"):
        isa.operations()


def test_adopting_only_adds_to_a_table_and_follows_its_link(tmp_path, monkeypatch):
    (tmp_path / "mine.yaml").write_bytes(b"# mine\r\n")
    (tmp_path / "operations.yaml").symlink_to("mine.yaml")
    monkeypatch.setenv("CALIB_ISA", str(tmp_path))
    adoption.add_to_table("new_op", ("operations.yaml",), "new_op: {}\n")
    assert (tmp_path / "mine.yaml").read_bytes() == b"# mine\r\n\nnew_op: {}\n"
