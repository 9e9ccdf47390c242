"""Scores the model at OPENAI_BASE_URL on instructions.cal, with and without the knowledge.

    python benchmarks/agent_figures.py MODEL [--knowledge on|off] [--only GLOB] [--keep DIR]

Each instruction has a folder of its own, so that no brief holds an earlier answer. A CPU's fill passes when
it gives a measured value, and a GPU's when it passes the code stage. The CPU half needs x86-64 with AVX2.
"""

import argparse
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from calib.core.checked_spec import Spec, Target
from calib.core.fill import Spent
from calib.core.progress import Progress
from calib.pipeline.build import build
from calib.pipeline.catalogue import read_spec
from calib.pipeline.options import Options

INSTRUCTIONS = Path(__file__).with_name("instructions.cal")
MOST_REMEASURINGS = 5


@dataclass(frozen=True)
class Score:
    passed: bool
    spent: Spent
    said: str

    @property
    def judging_seconds(self) -> float:
        return self.spent.judging_seconds / max(1, self.spent.tries)


def score(spec: Spec, target: Target, name: str, model: str, folder: Path) -> Score:
    spec = replace(spec, path=folder / INSTRUCTIONS.name)
    options = Options(folder / "outputs", [target.name], [name], run=target.kind == "cpu", model=model)
    (outcome,) = build(spec, options, Progress())
    spent = outcome.spent
    held = outcome.calibration.parameters[name]
    stands = bool(held.fill and not held.fill.fault)
    for _ in range(MOST_REMEASURINGS):  # a neighbour is not the model's fault
        if stands and options.run and held.value is None:
            (outcome,) = build(spec, replace(options, force=True, may_ask=False), Progress())
            held = outcome.calibration.parameters[name]
    passed = held.value is not None if options.run else stands
    value = f" = {held.value:g} {held.unit}" if held.value is not None else ""
    said = held.fill.instruction + value if passed and held.fill else held.reason
    return Score(passed, spent, said)


def score_all(spec: Spec, model: str, only: str, folder: Path) -> None:
    scores = []
    for target in spec.targets:
        for name in (each for each in target.definitions if fnmatchcase(each, only)):
            scores.append(last := score(spec, target, name, model, folder / name))
            said = last.said[:200]
            verdict = f"{'pass' if last.passed else 'FAIL'} {last.spent.tries}"
            print(
                f"{name:26} {verdict} {last.judging_seconds:4.1f} s  {said!r}",
                flush=True,
            )
    spent, passing = sum((each.spent for each in scores), Spent()), [each for each in scores if each.passed]
    at_once = sum(each.spent.tries == 1 for each in passing)
    seconds = [each.judging_seconds for each in scores]
    print(
        f"{len(passing)} of {len(scores)} passed, {at_once} at the first "
        f"try; {spent.tries} tries, {spent.tokens:,} tokens and {spent.seconds:.0f} s of the model's\n"
        f"judging a fill: median {median(seconds):.1f} s, most {max(seconds):.1f} s\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model")
    parser.add_argument("--knowledge", choices=("on", "off"), help="both, if left out")
    parser.add_argument("--only", default="*", metavar="GLOB")
    parser.add_argument("--seconds", type=float, default=600, help="of the model's, for each instruction")
    parser.add_argument("--tokens", type=int, default=60_000, help="for each instruction")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="a new folder for the builds and their fills"
    )
    arguments, spec = parser.parse_args(), read_spec(INSTRUCTIONS)
    if arguments.keep and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists, and fills in it would answer for the model")
    if not any(fnmatchcase(name, arguments.only) for target in spec.targets for name in target.definitions):
        parser.error(f"no instruction matches {arguments.only}")
    with TemporaryDirectory(prefix="calib-") as scratch:
        for knowledge in [arguments.knowledge] if arguments.knowledge else ["on", "off"]:
            print(f"knowledge {knowledge}")
            agent = replace(
                spec.agent, knowledge=knowledge == "on", tokens=arguments.tokens, time=arguments.seconds
            )
            folder = (arguments.keep or Path(scratch)) / knowledge
            score_all(replace(spec, agent=agent), arguments.model, arguments.only, folder)


if __name__ == "__main__":
    main()
