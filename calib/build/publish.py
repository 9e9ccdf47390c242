"""Puts a target's files in its folder, all at once."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from calib import emit
from calib.build.cache import digest
from calib.build.tuned import LOADED
from calib.core.calibration import Calibration
from calib.core.calibration_file import FILE_NAME, calibration_text, read_calibration
from calib.core.errors import BadInput
from calib.core.files import write_together
from calib.core.tuning import Tuning

REPORT = "report.html"
EARLIER = "earlier"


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
                if (
                    len(parts) == 2
                    and parts[0] in ("benchmarks", "raw")
                    and parts[1] != ".."
                    and "\0" not in path
                ):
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
    texts, notices = {**files}, []
    if earlier is None and (folder / FILE_NAME).is_file():
        notices.append(f"the earlier {FILE_NAME} cannot be read; it is kept in {_keep_unreadable(folder)}")
    if calibration != earlier or not (folder / REPORT).is_file():
        from calib.report.page import render_page

        texts[REPORT] = render_page(calibration, files.get, tuning)
        texts[FILE_NAME] = calibration_text(calibration)
    if earlier and (loss := _loss(earlier, calibration)):
        kept = {**evidence_beside(earlier, folder), FILE_NAME: calibration_text(earlier)}
        backup = f"{EARLIER}-{digest(kept[FILE_NAME])[:8]}"
        texts |= {f"{backup}/{path}": text for path, text in kept.items()}
        notices.append(f"{loss}; they are kept in {folder / backup}")
    write_together({folder / path: text for path, text in texts.items()})
    for name in ("benchmarks", "raw"):
        (folder / name).mkdir(exist_ok=True)
    for path in {*evidence_paths(earlier), LOADED} - set(files) if earlier else ():
        (folder / path).unlink(missing_ok=True)
    return notices + [
        f"{path} is from an earlier build, and may not match this one" for path in _left_over(folder, files)
    ]


def _keep_unreadable(folder: Path) -> Path:
    """It may be a newer calib's, so it is copied byte for byte, with all that could be its evidence."""
    backup = folder / f"{EARLIER}-{digest((folder / FILE_NAME).read_bytes())[:8]}"
    backup.mkdir(exist_ok=True)
    for path in (folder / name for name in (FILE_NAME, REPORT, "benchmarks", "raw")):
        if path.is_dir():
            shutil.copytree(path, backup / path.name, dirs_exist_ok=True, ignore_dangling_symlinks=True)
        elif path.is_file():
            shutil.copyfile(path, backup / path.name)
    return backup


def _loss(earlier: Calibration, now: Calibration) -> str:
    """Why the earlier results deserve a copy, if they do. A packed run may be of any machine, or any age."""
    if dropped := _dropped(earlier, now):
        return f"this build lacks {dropped} of the earlier measured values"
    packed = any("packed_from" in each.provenance for each in (earlier, now))
    same_run = all(earlier.provenance.get(key) == now.provenance.get(key) for key in ("date", "device"))
    measured = any(held.status == "measured" for held in earlier.parameters.values())
    return "the earlier measured values are from another run" if packed and measured and not same_run else ""


def _dropped(earlier: Calibration, now: Calibration) -> int:
    """How many measured values this build neither has nor measured again."""
    still_there = {name for name, held in now.parameters.items() if held.status != "not_run"}
    return sum(
        held.status in ("measured", "simulated") and name not in still_there
        for name, held in earlier.parameters.items()
    )


def _left_over(folder: Path, files: Mapping[str, str]) -> list[Path]:
    """Emitted folders are named, and never removed: their files may have been edited."""
    written, emitters = {path.partition("/")[0] for path in files}, emit.names()
    return sorted(
        path
        for path in folder.iterdir()
        if path.name.partition("-")[0] in emitters and path.name not in written
    )
