"""Holds raw results against a spec, and makes of each target's a scope that a build can conclude from."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from calib.core.checked_spec import Assume, Measure, Spec, Target
from calib.core.errors import BadInput
from calib.core.formula import Reference
from calib.core.privacy import without_folders
from calib.core.progress import Progress
from calib.core.protocols.packing import packing
from calib.core.protocols.place import Workspace
from calib.core.version import VERSION
from calib.pipeline.cache import Cache
from calib.pipeline.evaluate import Recorded, Scope
from calib.pipeline.measuring import Measurer
from calib.pipeline.pack.grid import at_point
from calib.pipeline.pack.nearest import NearestPoint
from calib.pipeline.pack.question import Questions, needs_machine, timed_measures
from calib.pipeline.pack.writer import not_packed, stated_options
from calib.pipeline.selection import select
from calib.pipeline.simulation import is_simulated
from calib.places.local.process import LocalHost
from calib.places.recorded.contents import lacking, read_contents
from calib.places.recorded.manifest import PackedTarget
from calib.places.recorded.place import RecordedPlace
from calib.places.recorded.raw import RawResults


class Recording:
    """Everything that it writes goes under `scratch`, and so never meets a live build's cache.

    `again` is what a user does to repeat the run.
    """

    def __init__(self, spec: Spec, given: Path, scratch: Path, again: str = "repeat `make run`") -> None:
        self._again = again
        self._spec, self._scratch, self._raw = spec, scratch, RawResults(given)
        self._manifest = self._raw.manifest
        self._is_same_text = self._manifest.spec_sha256 == spec.digest
        self._is_other_calib = self._manifest.calib_version != VERSION
        packed = self._manifest.targets.items()
        measured = {Reference(name, measure) for name, target in packed for measure in target.measures}
        self._questions = Questions(spec, measured)
        for name in self._manifest.targets:
            if name not in self._questions.targets:
                raise self._another_spec(f"they are for target '{name}', which it lacks")

    def selection(self, targets: Sequence[str], only: Sequence[str]) -> dict[str, frozenset[str]]:
        """What was packed, unless the user asks for less."""
        asked = [name for name in self._manifest.asked if name in self._questions.targets]
        asked = asked or [each.name for each in self._spec.targets if not _simulates(each)]
        chosen = select(self._spec, targets or asked, only)
        for name in chosen:
            target = self._questions.targets[name]
            if _simulates(target):
                raise not_packed(target)
            if name in self._manifest.targets:
                self._hold_against(target, self._manifest.targets[name])
        return chosen if only or not self._manifest.only else self._as_packed(chosen)

    def scope(self, target: Target, selected: frozenset[str], progress: Progress) -> Scope:
        if target.name not in self._manifest.targets:
            if needs_machine(target):
                raise self._another_spec(f"they have nothing for target '{target.name}'")
            return Scope(target, {}, selected)
        packed, folder = self._manifest.targets[target.name], self._scratch / target.name
        run = self._raw.verified_copy(target.name, folder / "raw")
        questions = {each.name: self._questions.of(target, each) for each in timed_measures(target)}
        contents = read_contents(folder / "raw")
        absent = {
            name: lacking(
                contents, f"{without_folders(before.method)} for it" if before else "no such measure"
            )
            for name, question in questions.items()
            if (before := packed.measures.get(name)) is None or before.question != question.digest()
        }
        points = {
            name: [at_point(questions[name], swept) for swept in measure.points]
            for name, measure in packed.measures.items()
            if name in questions and name not in absent and measure.points is not None
        }
        bounds = {name for each in timed_measures(target) for name in each.bounded_by}
        selected -= (bounds & set(questions)) - set(points) - set(absent)  # a range can do without a bound
        if left_out := sorted(selected & set(questions) - set(points) - set(absent)):
            raise BadInput(
                f"{self._raw.folder} lacks {left_out[0]}: it was left out of the pack",
                "leave it out here too, or pack again with it",
            )
        recording = packing(target.kind).recording(target, folder / "raw", contents)
        place = RecordedPlace(recording, contents, packed.files.values(), self._again)
        measurer = Measurer(target.kind, place, Cache(Workspace(folder / "cache", progress, LocalHost())))
        machine = measurer.machine
        provenance = {
            "date": run.date,
            "kernel": run.kernel,
            "packed_from": {
                key: getattr(self._manifest, key) for key in ("calib_version", "spec", "spec_sha256")
            },
        }
        recorded = Recorded(NearestPoint(questions, points, machine, place.has_run, absent), provenance)
        return Scope(target, {}, selected, machine=machine, measurer=measurer, recorded=recorded)

    def _as_packed(self, chosen: Mapping[str, frozenset[str]]) -> dict[str, frozenset[str]]:
        packed = select(self._spec, [], self._manifest.only)
        return {name: names & packed[name] for name, names in chosen.items() if name in packed}

    def _hold_against(self, target: Target, packed: PackedTarget) -> None:
        """Limits, checks, derives and emits may change. What is run may not."""
        # A remote target is packed for the architecture that its place turned out to have.
        found = {"arch": packed.options["arch"]} if target.is_remote and "arch" in packed.options else {}
        now_stated = dict(sorted({**found, **stated_options(target)}.items()))
        then, now = _call(packed.kind, packed.options), _call(target.kind, now_stated)
        if then != now:
            raise self._another_spec(f"'{target.name}' was {then}, and is now {now}")
        for measure in timed_measures(target):
            if self._may_be_calibs_change(measure):
                continue
            before = packed.measures.get(measure.name)
            if before is None:
                raise self._another_spec(f"they lack {measure.name} ({measure.position})")
            if before.question != self._questions.of(target, measure).digest():
                changed = f"was packed as {before.method}"
                if before.method == measure.method_text:
                    changed = "has other counters, or something that its arguments name has changed"
                raise self._another_spec(f"{measure.name} ({measure.position}) {changed}")
        timed = {measure.name for measure in timed_measures(target)}
        for name, held in packed.measures.items():
            dropped = held.from_library and (self._is_same_text or self._is_other_calib)
            if not (name in timed or dropped or isinstance(target.definitions.get(name), Assume)):
                raise self._another_spec(f"they measure {name}, and it does not")

    def _may_be_calibs_change(self, measure: Measure) -> bool:
        """A library may change under a spec that does not. That costs only the measures in question."""
        if measure.from_library:
            return self._is_same_text or self._is_other_calib
        return self._is_same_text and self._is_other_calib

    def _another_spec(self, cause: str) -> BadInput:
        return BadInput(
            f"the raw results in {self._raw.folder} belong to another spec than {self._spec.path}: {cause}",
            f"use the spec that was packed ({self._manifest.spec}), or pack and run again",
        )


def _simulates(target: Target) -> bool:
    return is_simulated(target) and needs_machine(target)


def _call(kind: str, options: Mapping[str, str]) -> str:
    return f"{kind}({', '.join(f'{name} = {value}' for name, value in options.items())})"
