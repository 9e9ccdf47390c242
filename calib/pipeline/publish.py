"""Puts a target's files in its folder, all at once."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from calib import simulators
from calib.core.calibration import Calibration
from calib.core.calibration_file import FILE_NAME, calibration_text, read_calibration
from calib.core.errors import BadInput
from calib.core.keeping import EARLIER, HIDDEN, Results, write_outputs
from calib.core.privacy import as_public
from calib.core.tuning import FILE_NAME as TUNING
from calib.core.tuning import Tuning
from calib.core.version import VERSION
from calib.pipeline.loss import loss
from calib.pipeline.tuned import LOADED

REPORT = "report.html"
EVIDENCE = ("benchmarks", "raw")


def earlier_calibration(folder: Path) -> Calibration | None:
    """None also for one that cannot be read, which `publish` then keeps a copy of."""
    with suppress(BadInput):
        return read_calibration(folder / FILE_NAME)
    return None


def evidence_paths(calibration: Calibration) -> Iterator[str]:
    """A stored file may name any path, so only those inside the two evidence folders count."""
    for parameter in calibration.parameters.values():
        for attempt in parameter.attempts:
            for path in (attempt.source, attempt.listing, attempt.raw):
                parts = PurePosixPath(path).parts
                if len(parts) == 2 and parts[0] in EVIDENCE and parts[1] != ".." and "\0" not in path:
                    yield path


def evidence_beside(calibration: Calibration, folder: Path) -> dict[str, str]:
    """The evidence that lies beside a stored calibration."""
    harness = (str(path.relative_to(folder)) for path in folder.glob("benchmarks/harness/*"))
    paths = [path for path in {*evidence_paths(calibration), *harness} if (folder / path).is_file()]
    return {
        path: (folder / path).read_text(errors="replace")
        for path in paths
        if not (folder / path).is_symlink()
    }


def publish(
    folder: Path,
    calibration: Calibration,
    files: Mapping[str, str],
    earlier: Calibration | None,
    tuning: Tuning | None = None,
) -> list[str]:
    """Returns what the user should know about files from earlier builds."""
    texts = {**files}
    if calibration != earlier or not (folder / REPORT).is_file():
        from calib.report.page import render_page

        texts[REPORT] = render_page(calibration, files.get, tuning)
        texts[FILE_NAME] = calibration_text(calibration)
    lost = loss(earlier, calibration) if earlier else "cannot be read"
    stale = {*evidence_paths(earlier), LOADED} - set(files) if earlier else ()
    # Results of 0.1.0 may hold set-up lines and hosts, so their copy stays out of what is published.
    is_private = earlier is not None and _is_private(earlier)
    lost = "holds private settings, such as a host, a folder or set-up lines" if is_private else lost
    results = Results(FILE_NAME, lost, (*EVIDENCE, REPORT, TUNING, LOADED))
    write_outputs(folder, texts, results, stale, HIDDEN if is_private else EARLIER)
    for name in EVIDENCE:
        (folder / name).mkdir(exist_ok=True)
    return [
        f"{path} is from an earlier build, and may not match this one" for path in _left_over(folder, files)
    ]


def _is_private(earlier: Calibration) -> bool:
    is_older = earlier.provenance.get("calib_version") != VERSION
    return is_older and (as_public(earlier) != earlier or any(map(os.path.isabs, earlier.warnings)))


def _left_over(folder: Path, files: Mapping[str, str]) -> list[Path]:
    """Emitted folders are named, and never removed: another spec may have written them."""
    written, emitters = {path.partition("/")[0] for path in files}, simulators.names()
    return sorted(
        path
        for path in folder.iterdir()
        if path.name.partition("-")[0] in emitters and path.name not in written
    )
