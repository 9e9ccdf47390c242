"""Writes the folder that `make run` builds and runs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from calib.core.checked_spec import Measure, Spec, Target
from calib.core.digest import digest
from calib.core.errors import BadInput
from calib.core.keeping import write_outputs
from calib.core.protocols.language import arch_of
from calib.core.protocols.packing import Contents, GridPoint, packing
from calib.core.stored import stored_text
from calib.core.templates import fill
from calib.core.version import VERSION
from calib.pipeline.pack.grid import grid_points
from calib.pipeline.pack.question import Questions, needs_machine, timed_measures
from calib.pipeline.saved_fills import with_saved_fills
from calib.pipeline.selection import select
from calib.pipeline.simulation import is_simulated
from calib.places.recorded import contents
from calib.places.recorded.checksum import text_cksum
from calib.places.recorded.manifest import (
    FILE_NAME,
    Manifest,
    PackedMeasure,
    PackedTarget,
    manifest_text,
    parse_manifest,
)

TEMPLATES = Path(__file__).with_name("templates")
LONG_SWEEP = 40  # points that every machine runs
MOST_REMEMBERED = 7


@dataclass(frozen=True)
class Pack:
    """`files` is the whole folder, by relative path."""

    manifest: Manifest
    files: Mapping[str, str]
    warnings: tuple[str, ...]


def make_pack(spec: Spec, targets: Sequence[str] = (), only: Sequence[str] = ()) -> Pack:
    """Needs no compiler and no device. Which machine a target says that it runs on makes no difference."""
    spec = with_saved_fills(spec, targets)
    selection = select(spec, targets, only)
    wanted = [target for target in spec.targets if target.name in selection and needs_machine(target)]
    simulated = [target for target in wanted if is_simulated(target)]
    for target in simulated:
        if target.name in targets or len(simulated) == len(wanted):
            raise not_packed(target)
    if not wanted:
        raise BadInput(f"{spec.path} has nothing to measure", "`calib build` needs no machine for it")
    real = {target.name: selection[target.name] for target in wanted if not is_simulated(target)}
    pack = Packer().pack(spec, real, targets, only)
    left_out = (
        f"'{each.name}' is left out: it is simulated, and a pack measures hardware" for each in simulated
    )
    return replace(pack, warnings=(*left_out, *pack.warnings))


class Packer:
    """Targets that ask the same share their files, which take seconds to make."""

    def __init__(self) -> None:
        self._made: dict[str, dict[str, str]] = {}

    def pack(
        self,
        spec: Spec,
        selection: Mapping[str, frozenset[str]],
        asked: Sequence[str],
        only: Sequence[str] = (),
    ) -> Pack:
        """The spec's measures hold their fills already."""
        questions = Questions(spec)
        packed: dict[str, PackedTarget] = {}
        files: dict[str, str] = {}
        warnings: list[str] = []
        for name, selected in selection.items():
            packed[name], own = self._pack_target(questions.targets[name], selected, questions, warnings)
            files |= {f"targets/{name}/{path}": text for path, text in own.items()}
        manifest = Manifest(VERSION, spec.path.name, spec.digest, packed, tuple(asked), tuple(only))
        holes = {"targets": list(packed), "spec": spec.path.name, "version": VERSION}
        files |= {name: fill(TEMPLATES, name, **holes) for name in ("Makefile", "README.txt")}
        files |= {
            "run.sh": (TEMPLATES / "run.sh").read_text(encoding="utf-8"),
            FILE_NAME: manifest_text(manifest),
        }
        return Pack(manifest, files, tuple(warnings))

    def _pack_target(
        self, target: Target, selected: frozenset[str], questions: Questions, warnings: list[str]
    ) -> tuple[PackedTarget, dict[str, str]]:
        measures: dict[str, PackedMeasure] = {}
        points: list[tuple[Measure, GridPoint]] = []
        for measure in timed_measures(target):
            question, swept = questions.of(target, measure), None
            if measure.name in selected:
                own = grid_points(question, target, questions)
                points += [(measure, point) for point in own]
                swept = tuple(tuple(float(p.arguments[name]) for name in sorted(question.swept)) for p in own)
            measures[measure.name] = PackedMeasure(
                measure.method_text, question.digest(), swept, measure.from_library
            )
        blind = Counter(measure.name for measure, point in points if not point.windows)
        warnings += [
            f"{target.name}.{name} is swept at {count} points; "
            "a `range` on what it reads would shorten the run"
            for name, count in blind.items()
            if count > LONG_SWEEP
        ]

        files = self._files(target, points)
        # A Makefile may be fitted to the machine: whatever it builds is proved afterwards.
        sums = {path: text_cksum(text) for path, text in files.items() if path != "Makefile"}
        listing = "".join(f"{checksum} {path}\n" for path, checksum in sums.items())
        entry = PackedTarget(target.kind, stated_options(target), measures, sums)
        return entry, {**files, "packed.cksum": listing}

    def _files(self, target: Target, points: Sequence[tuple[Measure, GridPoint]]) -> dict[str, str]:
        measures = [each for each in target.definitions.values() if isinstance(each, Measure)]
        key = digest(
            target.kind,
            arch := arch_of(target),
            target.options,
            measures,
            [(each.name, at) for each, at in points],
        )
        if key not in self._made:
            files, texts = packing(target.kind).pack(target, arch, points)
            kept = Contents(VERSION, texts)
            self._made = dict(list(self._made.items())[-MOST_REMEMBERED:])
            self._made[key] = {**files, contents.FILE_NAME: stored_text(kept, contents.FORMAT)}
        return self._made[key]


def write_pack(pack: Pack, out: Path) -> None:
    """Replaces an earlier pack's files, and leaves its results."""
    stale = _earlier_files(out) - set(pack.files)
    write_outputs(out, pack.files, remove={path for path in stale if _is_packed_path(out, path)})


def _is_packed_path(out: Path, path: str) -> bool:
    """A stored manifest may name any path."""
    is_plain = ".." not in Path(path).parts and "\0" not in path
    return is_plain and (out / path).resolve().is_relative_to(out.resolve() / "targets")


def not_packed(target: Target) -> BadInput:
    return BadInput(
        f"{target.position}: '{target.name}' is simulated, and a pack measures hardware",
        "use `calib build` for it, with no --from",
    )


def stated_options(target: Target) -> dict[str, str]:
    return {name: str(value) for name, value in sorted(target.options.items())}


def _earlier_files(out: Path) -> set[str]:
    if out.exists() and not out.is_dir():
        raise BadInput(f"{out} is not a folder", "choose another with --out")
    if (out / FILE_NAME).is_file() and (out / "run.sh").is_file():
        try:
            earlier = parse_manifest((out / FILE_NAME).read_bytes(), out / FILE_NAME)
        except BadInput as error:
            raise BadInput(error.cause, "choose another folder with --out") from error
        return {
            f"targets/{name}/{path}"
            for name, target in earlier.targets.items()
            for path in (*target.files, "Makefile", "packed.cksum")
        }
    if out.exists() and any(not path.name.startswith(".") for path in out.iterdir()):
        raise BadInput(
            f"{out} holds other files, and is not a pack", "choose a new or empty folder with --out"
        )
    return set()
