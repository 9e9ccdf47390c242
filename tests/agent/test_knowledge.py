"""What a brief is told. The manuals are synthetic."""

import json
import re
from pathlib import Path

import pytest

from calib.agent.brief import brief_text, fault_text
from calib.agent.knowledge import knowledge_for
from calib.agent.store import Store
from calib.core.calibration import Parameter
from calib.core.verdict import Verdict
from calib.pipeline.catalogue import read_spec
from calib.pipeline.saved_fills import find_question
from tests.agent.fills import ROTATE, SPEC

INSTRUCTIONS = Path(__file__).parents[2] / "benchmarks/instructions.cal"
RELEVANT, OTHER = "ROR will rotate a register to the right, says Zoé", "Timers tick forever"


def pdf(path):
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    with PdfPages(path) as pages:
        for text in (OTHER, RELEVANT):
            figure = Figure()
            figure.text(0, 0.5, text)
            pages.savefig(figure)


MANUALS = {
    "guide.md": (
        lambda path: path.write_text(f"# Time\n{OTHER}\n## Turning\n{RELEVANT}"),
        "guide.md, Turning",
    ),
    "guide.txt": (
        lambda path: path.write_text(f"{OTHER}\n" * 57 + "-" * 55 + f"\n{RELEVANT}", "cp1252"),
        "guide.txt, part 2",
    ),
    "guide.HTML": (
        lambda path: path.write_text(
            f"<h1>Time</h1><p>{OTHER}<h2>Turning</h2><script>ror()</script><p>{RELEVANT}"
        ),
        "guide.HTML, Turning",
    ),
    "guide.pdf": (pdf, "guide.pdf, page 2"),
}


@pytest.mark.parametrize("name", MANUALS)
def test_only_the_relevant_passage_of_a_manual_is_sent_and_the_result_names_it(project, endpoint, name):
    write, title = MANUALS[name]
    write(project.folder / name)
    endpoint.says(ROTATE)
    held = project.build(f'agent(model = "m", manuals = ["{name}"]){SPEC}', "--no-run").parameters[
        "turn_latency"
    ]
    assert RELEVANT in endpoint.told() and OTHER not in endpoint.told() and "ror()" not in endpoint.told()
    assert [each["title"] for each in held["fill"]["passages"] if each["source"] == "manual"] == [title]


@pytest.mark.parametrize(
    ("name", "said"), [("broken.pdf", "cannot read the manual"), ("empty.txt", "holds no text")]
)
def test_a_manual_that_cannot_be_read_is_named(project, name, said):
    (project.folder / name).write_text(" ")
    project.spec.write_text(f'target t = cpu() agent(manuals = "{name}"){SPEC}')
    result = project.calib("brief", "turn_latency")
    assert result.exit_code == 2 and said in result.stderr and name in result.stderr


def test_an_accepted_fill_informs_the_next_brief_unless_knowledge_is_off(project, endpoint):
    endpoint.says(ROTATE)
    both = SPEC + SPEC.replace("turn_", "other_")
    project.build(both, "--model", "m", "--no-run")
    assert ROTATE["asm"] not in endpoint.told(0) and ROTATE["asm"] in endpoint.told(1)
    project.spec.write_text(f"target t = cpu() agent(knowledge = false){both}")
    assert not re.search("Pitfalls|Fills", project.calib("brief", "other_latency").stdout)


@pytest.mark.parametrize(
    ("name", "first"), [("root_estimate_latency", "sqrt_fp"), ("reciprocal_latency", "sfu_")]
)
def test_similar_instructions_come_first(tmp_path, name, first):
    spec = read_spec(INSTRUCTIONS)
    passages = knowledge_for(find_question(spec, name)[1], Store(tmp_path / "spec.cal"), spec.agent)
    assert passages[0].title.startswith(first)


def test_no_brief_of_the_benchmark_holds_its_own_answer(tmp_path):
    spec, fills = read_spec(INSTRUCTIONS), sorted(Store(INSTRUCTIONS).folder.glob("*.json"))
    assert len(fills) == sum(len(target.definitions) for target in spec.targets) == 20
    for path in fills:
        question, holes = (
            find_question(spec, path.name.partition(".")[0])[1],
            json.loads(path.read_text())["holes"],
        )
        brief = brief_text(question, knowledge_for(question, Store(tmp_path / "spec.cal"), spec.agent))
        assert (holes.get("asm") or holes["ptx"]) not in brief


def test_the_line_at_fault_is_marked_in_the_listing():
    reason = "`add rax, rcx` waits for no earlier result"
    parameter = Parameter("rejected", None, "cycles", stages={"code": Verdict.fail(reason)}, reason=reason)
    text = fault_text(parameter, "one_chain:\n0x0  mov rax, [rsi]\n0x3  add rax, rcx\n0x6  ret", "cpu")
    assert "0x3  add rax, rcx    <-- at fault\n    0x6  ret" in text


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("agent(trys = 2)", "did you mean 'tries'"),
        ("agent(tries = 0)", "at least 1"),
        ("agent(time = 5)", "a length of time"),
        ("agent(time = 5 KiB)", "a length of time"),
        ("agent(knowledge = 1)", "true or false"),
        ('agent(manuals = ["gone.pdf"])', "there is no file"),
        ('agent(manuals = ["spec.cal"])', "a file whose name ends in"),
        ("agent() agent()", "already has its agent"),
        ("target u = cpu() { agent() }", "not in a block"),
    ],
)
def test_a_wrong_agent_line_is_an_error_of_the_spec(project, line, said):
    project.spec.write_text(f"target t = cpu()\n{line}")
    result = project.calib("check")
    assert result.exit_code == 2 and said in result.stderr and "spec.cal:2:" in result.stderr
