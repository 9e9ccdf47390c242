"""A person's or a coding agent's way: `calib brief`, a saved answer, `calib pack` and `calib adopt`."""

import json
import subprocess

import pytest

from calib.agent import adoption
from calib.backends.cpu import methods
from calib.backends.cpu.pack import bundle
from calib.core import resources
from calib.core.errors import BadInput
from calib.core.protocols import language
from calib.isas import tables as isa
from tests.agent.fills import ROTATE, SPEC


def test_the_brief_is_the_models_and_says_where_to_save_the_answer(project, endpoint):
    endpoint.says("no")
    project.spec.write_text(f"target t = cpu(){SPEC}")
    printed = project.calib("brief", "turn_latency").stdout
    project.build(f"agent(tries = 1){SPEC}", "--model", "m")
    assert printed.startswith(endpoint.told(0)) and str(project.fill_path()) in printed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_answer_is_judged_and_recorded_with_its_author(project, encoding):
    project.fills.mkdir()
    answer = json.dumps({**ROTATE, "start": 12345, "author": "a coding agent"}, indent=1)
    project.fill_path().write_text(f"```json\n{answer}\n```\n", encoding=encoding, newline="\r\n")
    assert project.build(SPEC, "--no-run").status == 0
    assert (project.saved()["author"], project.saved()["passed"]) == ("a coding agent", "code")
    assert [path.read_text(encoding)[:3] for path in project.fills.glob("earlier/*")] == ["```"]


def test_a_note_in_a_saved_record_is_kept_when_the_record_is_written_again(project):
    project.save(ROTATE)
    project.build(SPEC, "--no-run")
    project.save(noted := {**project.saved(), "why": "mine"})
    assert "is kept as" in project.build(SPEC).stderr
    assert [json.loads(path.read_text()) for path in project.fills.glob("earlier/*")] == [noted]


def test_only_a_fill_that_gave_a_value_as_it_stands_is_adopted(project):
    project.save({**ROTATE, "author": "an agent"})
    project.build(SPEC, "--no-run")
    assert "has not given a value" in project.calib("adopt", "turn_latency", "--print").stderr
    project.build(SPEC)
    assert project.calib("adopt", "turn_latency", "--print").exit_code == 0
    project.save({**project.saved(), "holes": {**ROTATE, "start": "77"}})
    assert "no accepted fill" in project.calib("adopt", "turn_latency", "--print").stderr
    assert project.build(SPEC).status == 0 and project.saved()["author"] == "an agent, and then edited"


def test_a_failed_answer_stays_and_the_next_brief_says_what_failed(project):
    project.save(wrong := {**ROTATE, "computes": "return x + 1;"})
    built = project.build(SPEC)
    assert built.status == 1 and "calib brief" in built.stdout and project.saved() == wrong
    assert (
        "and `computes` gives 0x12345678a"
        in project.calib("brief", "t.turn_latency", "--out", project.out).stdout
    )


def test_a_model_that_replaces_a_failed_answer_is_shown_it_and_it_is_kept(project, endpoint):
    endpoint.says(ROTATE)
    project.save(wrong := {**ROTATE, "computes": "return x + 1;"})
    assert project.build(SPEC, "--model", "m").status == 0 and "return x + 1;" in endpoint.told()
    assert [json.loads(path.read_text()) for path in project.fills.glob("earlier/*")] == [wrong]


@pytest.mark.parametrize(("name", "said"), [("turn_latncy", "did you mean"), ("ghz", "has no holes")])
def test_a_brief_for_what_cannot_be_filled_is_bad_input(project, name, said):
    project.spec.write_text(f"target t = cpu(){SPEC} measure ghz: MHz {{ method clock() }}")
    result = project.calib("brief", name)
    assert result.exit_code == 2 and said in result.stderr


def test_a_pack_takes_only_a_vetted_fill_and_its_run_is_concluded_with_that_one(project, monkeypatch):
    monkeypatch.setattr(bundle, "WAITING_S", 0)
    monkeypatch.setattr(bundle, "SHORTEST_ROUND_S", 0)
    project.spec.write_text(f"target t = cpu(){SPEC}")
    pack = project.folder / "pack"
    missing = project.calib("pack", "--out", pack)
    assert missing.exit_code == 3 and "calib brief" in missing.stderr
    project.save({**ROTATE, "computes": "return exit(0);"})
    assert project.calib("pack", "--out", pack).exit_code == 1 and not pack.exists()

    project.save(ROTATE)
    assert project.calib("pack", "--out", pack).exit_code == 0
    subprocess.run(["make", "run"], cwd=pack, check=True, capture_output=True)
    held = project.build(SPEC, "--from", pack / "raw").parameters["turn_latency"]
    assert held["stages"]["code"]["verdict"] == "pass" and held["fill"]["instruction"] == ROTATE["asm"]
    assert held["attempts"][0]["samples_taken"]
    project.save({**ROTATE, "start": "77"})
    assert project.build(SPEC, "--from", pack / "raw").status == 2


@pytest.fixture
def own_tables(tmp_path, monkeypatch):
    def forget():
        for held in (held for module in (isa, methods, language) for held in vars(module).values()):
            getattr(held, "cache_clear", tuple)()

    (tmp_path / "isa").mkdir()
    monkeypatch.setenv("CALIB_ISA", str(tmp_path / "isa"))
    yield forget
    monkeypatch.undo()
    forget()


def test_an_adopted_fill_is_an_operation_that_needs_no_fill(project, own_tables):
    project.save({**ROTATE, "author": 'a "coding"\nagent: [x]'})
    project.spec.write_text(f"target t = cpu(){SPEC}")
    assert project.calib("adopt", "turn_latency").exit_code == 2
    project.build(SPEC)
    assert project.calib("adopt", "turn_latency", "--as", "add_i64").exit_code == 2
    assert project.calib("adopt", "turn_latency", "--as", "rotate_i64").exit_code == 0
    own_tables()
    built = project.build("measure rate: op/cycle { method throughput(op = rotate_i64) }", "--no-run")
    assert built.status == 0 and "`ror` in" in built.parameters["rate"]["stages"]["code"]["reason"]


def test_an_installed_table_is_not_added_to(monkeypatch):
    monkeypatch.setattr(adoption, "data_folder", lambda name: resources.PACKAGE / "data" / name)
    with pytest.raises(BadInput, match="would be lost"):
        adoption.add_to_table("rotate_i64", ("operations.yaml",), "")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('neg_i64: {type: uint64_t, x86_64: "neg {x}"}', "neg_i64 .*(lacks|missing).*bank"),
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
