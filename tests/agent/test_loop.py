"""`calib build` with the real client, against an endpoint that answers from a script."""

import json
import shutil

import pytest
from click.testing import CliRunner

import calib
from calib.agent.store import Fill, Store
from calib.cli import main
from calib.core.calibration_file import read_calibration
from calib.pipeline.catalogue import read_spec
from calib.pipeline.saved_fills import find_question
from calib.places.local.process import LocalHost, RunFailed
from calib.report.page import render_page
from tests.agent.fills import ARCH, ROTATE, SPEC, on_host
from tests.telltale import leaks

MODEL = ("--model", "m")
PLAIN = "measure add_i64_latency: cycles { method latency(op = add_i64) }\n"


def test_a_good_fill_gives_a_measured_value_and_says_who_wrote_it(project, endpoint):
    endpoint.says(ROTATE)
    built = project.build(SPEC, *MODEL)
    held = built.parameters["turn_latency"]
    assert (built.status, held["status"], held["value"]) == (0, "measured", pytest.approx(3))
    assert (held["fill"]["author"], held["fill"]["instruction"]) == ("the model m", ROTATE["asm"])
    assert "chosen_by_author" not in held["fill"] and "chose" not in built.stderr
    assert "the model took 1 try, 1,000 tokens" in built.stderr
    assert (project.saved()["format"], project.saved()["author"], project.saved()["passed"]) == (
        1,
        "the model m",
        "all",
    )
    assert CliRunner().invoke(main, ["validate", str(project.out)]).exit_code == 0


def test_a_later_build_needs_no_model_and_proves_the_fill_again(project, endpoint):
    endpoint.says(ROTATE)
    project.build(SPEC, *MODEL)
    saved = project.fill_path().read_bytes()
    shutil.rmtree(project.out)
    for flags in ((), (*MODEL, "--force")):
        held = project.build(SPEC, *flags).parameters["turn_latency"]
        assert held["status"] == "measured" and "61 `ror` in one chain" in held["stages"]["code"]["reason"]
    assert len(endpoint.requests) == 1 and project.fill_path().read_bytes() == saved


def test_an_accepted_fill_that_was_edited_is_not_believed(project, endpoint):
    endpoint.says(ROTATE)
    project.build(SPEC, *MODEL)
    project.save({**project.saved(), "holes": {**ROTATE, "asm": on_host("rdtsc", "mrs {x}, cntvct_el0")}})
    built = project.build(SPEC)
    assert built.status == 1 and "reads a clock" in built.parameters["turn_latency"]["reason"]


def test_a_fill_for_another_description_is_not_used_and_not_lost(project, endpoint):
    endpoint.says(ROTATE)
    project.build(SPEC, *MODEL)
    first, changed = project.fill_path().read_bytes(), SPEC.replace("by seven", "by 7")
    built = project.build(changed)
    assert (built.status, built.parameters["turn_latency"]["value"]) == (3, None)
    assert "was for 'rotate right by seven'" in built.stderr
    assert project.build(changed, *MODEL).status == 0
    assert [path.read_bytes() for path in project.fills.glob("earlier/*")] == [first]


def test_each_failure_is_handed_back_until_a_fill_passes(project, endpoint):
    endpoint.says(
        {**ROTATE, "asm": "ror {x}, {x}, {x}, {x}"}, {**ROTATE, "computes": "return x >> 7;"}, ROTATE
    )
    held = project.build(SPEC, *MODEL).parameters["turn_latency"]
    assert "does not assemble" in endpoint.told(1) and "rror" in endpoint.told(1)
    assert (
        "x = 0x123456789 and k = 0 give 0x1200000002468acf, and `computes` gives 0x2468acf"
        in endpoint.told(2)
    )
    assert (held["status"], len(held["attempts"]), held["fill"]["spent"]["tokens"]) == ("measured", 3, 3000)


WRONG = {
    "prose": ("I would use a rotation.", "no JSON object"),
    "broken JSON": ('{"asm": "ror", ', "malformed"),
    "a result": ({**ROTATE, "value": 1.0}, "'value' was unexpected"),
    "a claim": ({**ROTATE, "range": [0, 9]}, "'range' was unexpected"),
    "another instruction": ({**ROTATE, "asm": on_host("bswap {x}", "rev {x}, {x}")}, "expects `ror`"),
    "no chain": ({**ROTATE, "asm": on_host("ror {k}, 7", "ror {k}, {x}, #7")}, "no chain"),
    "a rotation by nothing": (
        {**ROTATE, "asm": on_host("ror {x}, cl", "ror {x}, {x}, {k}"), "computes": "return x;"},
        "no chain",
    ),
    "a second instruction": ({**ROTATE, "asm": ROTATE["asm"] + "; nop"}, "not one plain instruction"),
    "a call": ({**ROTATE, "computes": "return x + clock();"}, "a call of `clock`"),
    "C that does not compile": ({**ROTATE, "computes": "return x >> 1.5;"}, "does not compile"),
}


@pytest.mark.parametrize(("reply", "said"), WRONG.values(), ids=WRONG)
def test_no_wrong_fill_is_accepted(project, endpoint, reply, said):
    endpoint.says(reply)
    built = project.build(f"agent(tries = 2){SPEC}{PLAIN}", *MODEL)
    held = built.parameters["turn_latency"]
    assert (built.status, held["status"], held["value"]) == (1, "rejected", None)
    assert said in held["reason"] and said in endpoint.told() and len(endpoint.requests) == 2
    assert not project.fills.exists() and built.parameters["add_i64_latency"]["status"] == "measured"


def test_a_value_outside_the_specs_range_is_handed_back_and_rejected(project, endpoint):
    endpoint.says(ROTATE)
    built = project.build(SPEC.replace("1 .. 5", "4 .. 5"), *MODEL)
    assert built.status == 1 and "The range stage failed" in endpoint.told() and not project.fills.exists()


def test_a_fill_that_hangs_costs_only_its_own_parameter(project, endpoint, monkeypatch):
    project.real = LocalHost(time_limit_s=0.2)
    monkeypatch.setattr("calib.backends.cpu.sampling.MOST_HANGS", 1)
    endpoint.says({**ROTATE, "computes": "while (1) x++; return x;"})
    built = project.build(f"agent(tries = 1){SPEC}{PLAIN}", *MODEL)
    assert "hung" in built.parameters["turn_latency"]["reason"]
    assert built.parameters["add_i64_latency"]["status"] == "measured"


def test_a_neighbour_is_not_blamed_on_the_fill(project, endpoint):
    endpoint.says(ROTATE)
    project.probe_rate = lambda name: 5 if "fill" in name else 50
    built = project.build(SPEC + PLAIN, *MODEL)
    assert (built.status, len(endpoint.requests), project.saved()["passed"]) == (1, 1, "code")
    project.probe_rate = lambda name: 50
    assert project.build(SPEC + PLAIN, "--force").status == 0 and project.saved()["passed"] == "all"


@pytest.mark.skipif(ARCH == "aarch64", reason="its assembler refuses an invented feature first")
def test_a_feature_that_the_model_invents_does_not_pass_for_an_unsupported_one(project, endpoint):
    endpoint.says({**ROTATE, "needs": "bmi9"})
    built = project.build(SPEC, *MODEL)
    assert built.status == 1 and "needs bmi9" in endpoint.told()
    question = find_question(read_spec(project.spec), "turn_latency")[1]
    Store(project.spec).save(
        question, Fill("m", {**ROTATE, "needs": "bmi9"}, passed="all"), keep_earlier=False
    )
    built = project.build(SPEC)
    assert (built.status, built.parameters["turn_latency"]["status"]) == (0, "unsupported")


def test_without_expect_code_the_result_says_that_the_model_chose(project, endpoint):
    endpoint.says(ROTATE)
    built = project.build(SPEC.replace('expect code "ror"', ""), "--model", "<b>m")
    held = built.parameters["turn_latency"]
    assert held["fill"]["chosen_by_author"] and "the model <b>m chose the instruction" in held["origin"]
    assert ROTATE["asm"] in held["origin"] and ROTATE["asm"] in built.stderr
    page = render_page(read_calibration(project.out / "t"), lambda path: None, None)
    assert "&lt;b&gt;m chose the instruction" in page and "briefed with" in page and "<b>m" not in page


def test_with_no_model_nothing_is_sent_and_the_build_names_calib_brief(project, endpoint):
    built = project.build(SPEC + PLAIN + "derive twice: cycles = 2 * turn_latency")
    assert (built.status, endpoint.requests) == (3, []) and "calib brief" in built.stderr
    assert [held["status"] for held in built.parameters.values()] == ["not_run", "measured", "not_run"]
    with pytest.raises(calib.CalibError, match="calib brief"):
        calib.calibrate(project.spec, project.out)
    assert project.build(SPEC.replace("range", "optional range")).status == 0


@pytest.mark.parametrize(
    ("line", "flags", "asked"),
    [("", (), "env"), ('agent(model = "spec")', (), "spec"), ('agent(model = "spec")', MODEL, "m")],
)
def test_the_flag_comes_before_the_spec_and_that_before_the_environment(
    project, endpoint, monkeypatch, line, flags, asked
):
    monkeypatch.setenv("CALIB_MODEL", "env")
    endpoint.says(ROTATE)
    project.build(line + SPEC, "--no-run", *flags)
    assert [request["model"] for request in endpoint.requests] == [asked]


def test_the_budget_of_tokens_ends_the_tries(project, endpoint):
    endpoint.says(endpoint.completion("no", tokens=3000))
    built = project.build(f"agent(tries = 9, tokens = 7000){SPEC}", *MODEL)
    assert (
        len(endpoint.requests) == 2 and "budget of 7,000 tokens" in built.parameters["turn_latency"]["reason"]
    )
    assert all(request["max_completion_tokens"] < 1000 for request in endpoint.requests)


def test_an_endpoint_that_fails_for_one_parameter_does_not_stop_the_next(project, endpoint):
    endpoint.says(endpoint.error(404, "no such model"), ROTATE)
    built = project.build(SPEC + SPEC.replace("turn_", "other_"), *MODEL)
    assert built.status == 3 and "no such model" in built.stderr
    assert [held["status"] for held in built.parameters.values()] == ["not_run", "measured"]


def test_the_key_reaches_no_output(project, endpoint):
    echoed = {**ROTATE, "computes": f"return {endpoint.key};"}
    endpoint.says(echoed, endpoint.error(401, f"Incorrect key: {endpoint.key}"))
    built = project.build(SPEC, *MODEL)
    texts = [path.read_text(errors="replace") for path in project.folder.rglob("*") if path.is_file()]
    assert "Incorrect key: [the key]" in built.stderr
    assert endpoint.keys[0] == f"Bearer {endpoint.key}"
    assert not any(endpoint.key in text for text in (built.stdout, built.stderr, *texts))


def test_a_result_names_no_folder_and_quotes_no_endpoint(project, endpoint):
    wrong, refusal = {**ROTATE, "asm": "?"}, endpoint.error(429, "TELLTALE Inc. is over its quota")
    endpoint.says(ROTATE, wrong, refusal)
    spec = SPEC + SPEC.replace("turn_", "wrong_") + SPEC.replace("turn_", "unasked_")
    built = project.build(spec, "--model", "/home/TELLTALE/m.gguf")
    assert [held["status"] for held in built.parameters.values()] == ["measured", "rejected", "not_run"]
    assert "`calib brief spec.cal wrong_latency`" in built.parameters["wrong_latency"]["remedy"]
    assert leaks(project.out, project.folder, "127.0.0.1") == leaks(project.fills, project.folder) == []


def test_a_build_of_other_parameters_keeps_the_filled_value(project, endpoint):
    endpoint.says(ROTATE)
    first = project.build(SPEC + PLAIN, *MODEL).parameters["turn_latency"]
    assert project.build(SPEC + PLAIN, "--only", "add*").parameters["turn_latency"] == first
    changed = SPEC.replace('"ror"', '"rol"') + PLAIN
    assert project.build(changed, "--only", "add*").parameters["turn_latency"]["value"] is None


def test_two_targets_cannot_share_a_fill_for_different_descriptions(project):
    other = SPEC.replace("seven", "nine")
    project.spec.write_text(f"target a = cpu() {{{SPEC}}} target b = cpu() {{{other}}}")
    checked = project.calib("check")
    assert checked.exit_code == 2 and "would share a fill" in checked.stderr


ADD = {**ROTATE, "asm": on_host("add {x}, {k}", "add {x}, {x}, {k}"), "k": "9", "computes": "return x + k;"}


@pytest.fixture
def broken_library(project):
    def crash(name):
        if "add_i64" in name:
            raise RunFailed("a synthetic crash")

    project.before_visit = crash


def test_a_library_benchmark_that_fails_goes_to_the_model_and_keeps_its_instruction(
    project, endpoint, broken_library
):
    narrower = {**ADD, "asm": ADD["asm"].replace("}", "32}"), "computes": "return (uint32_t)(x + k);"}
    endpoint.says(ROTATE, narrower, ADD)
    held = project.build(PLAIN, *MODEL).parameters["add_i64_latency"]
    assert "a synthetic crash" in endpoint.told(0) and "expects `add`" in endpoint.told(1)
    assert "does not work on what add_i64 does" in endpoint.told(2)
    assert (held["status"], held["fill"]["author"]) == ("measured", "the model m")
    assert project.build(PLAIN, "--force").parameters["add_i64_latency"]["status"] == "measured"


def test_the_library_is_left_alone_on_request(project, endpoint, broken_library):
    assert project.build(f"agent(library = false) {PLAIN}", *MODEL).status == 1 and not endpoint.requests


def test_no_fill_is_sought_to_meet_a_published_value(project, endpoint):
    built = project.build(PLAIN.replace("}", 'known 1 from "a synthetic guide" }'), *MODEL)
    assert built.status == 1 and not endpoint.requests


def test_a_fill_of_a_newer_calib_is_not_written_over(project, endpoint):
    endpoint.says(ROTATE)
    project.save({"format": 2})
    built = project.build(SPEC, *MODEL)
    assert built.status == 1 and "upgrade calib" in built.stdout
    assert project.fill_path().read_text() == json.dumps({"format": 2}) and not endpoint.requests
