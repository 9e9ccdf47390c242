"""Writes outputs. A file that could not be made again is first copied, and a warning says where to.

calib can make a file again if it wrote it, nobody has changed it, and the new file lacks none of its results.
"""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from calib.core.errors import BadInput
from calib.core.files import encoded, write_together
from calib.core.stored import read_stored

FORMAT = 1
LEDGER = ".calib-written.json"
EARLIER = "earlier"
HIDDEN = f".{EARLIER}"  # for files that `calib audit` would otherwise count twice
MOST_NAMED = 5


@dataclass(frozen=True)
class Ledger:
    """The digest of each file as calib wrote it. Dates mean nothing after a copy or a checkout."""

    files: Mapping[str, str]


@dataclass(frozen=True)
class Results:
    """The file that holds a folder's results, and the files and folders of its `evidence`.

    `loss` says what the earlier `record` has that the new one lacks, if anything.
    """

    record: str
    loss: str = ""
    evidence: Collection[str] = ()


def write_outputs(
    folder: Path,
    texts: Mapping[str, str | bytes],
    results: Results | None = None,
    remove: Collection[str] = (),
    prefix: str = EARLIER,
) -> None:
    """Names are relative to `folder`. Nothing is replaced until the copy is whole, and has been announced."""
    new = {name: encoded(text) for name, text in texts.items()}
    found = {name: _contents(folder / name) for name in (*new, *remove)}
    old = {name: data for name, data in found.items() if data is not None and data != new.get(name)}
    written = _written(folder)
    _keep_what_is_lost(folder, old, written, results, prefix)

    digests = {name: digest for name, digest in written.items() if name not in remove}
    digests |= {name: _digest(data) for name, data in new.items()}
    ledger = json.dumps({"format": FORMAT, "files": dict(sorted(digests.items()))}, indent=1) + "\n"
    changed = (name for name in new if found[name] != new[name])
    # The record goes last: after a kill, the next run then still sees what it is about to lose.
    order = sorted(changed, key=lambda name: bool(results and name == results.record))
    write_together({**{folder / name: new[name] for name in order}, folder / LEDGER: ledger})
    for name in old.keys() - new.keys():
        (folder / name).unlink()


def write_measurement(path: Path, text: str) -> None:
    """Writes one file among the user's own. No run repeats a measurement, so the earlier is kept."""
    if _contents(path) not in (None, b"", encoded(text)):
        _say(f"{path} held something else; it is kept as {keep_file(path, HIDDEN)}")
    write_together({path: text})


def keep_file(path: Path, within: str = EARLIER) -> Path:
    """Copies the file into the folder `within`, beside it. The caller announces the path returned."""
    data = path.read_bytes()
    kept = path.parent / within / f"{path.stem}.{_digest(data)[:8]}{path.suffix}"
    while _contents(kept) not in (None, data):
        kept = kept.with_stem(f"{kept.stem}+")
    write_together({kept: data})
    return kept


def set_aside(path: Path, folder: Path, reason: str) -> None:
    """Moves a file or folder into `folder` in place of deleting it, and warns."""
    kept = _unused(folder, EARLIER, encoded(path.name))
    _say(f"{path} {reason}; it is kept as {kept}")
    path.rename(kept)


def _keep_what_is_lost(
    folder: Path, old: Mapping[str, bytes], written: Mapping[str, str], results: Results | None, prefix: str
) -> None:
    reasons = {
        name: "was edited" if name in written else "is not known to be calib's own"
        for name, data in old.items()
        if written.get(name) != _digest(data)
    }
    if results and results.loss and results.record in old:
        reasons[results.record] = results.loss
    if results and results.evidence and results.record in reasons:
        record, whole = results.record, {*old, *_files_in(folder, results.evidence)}
        # A killed run may have added files since its copy. The ledger lists only those from before it.
        kept = _copy_of(folder, [record], prefix, whole & written.keys()) or _copy(folder, whole, prefix)
        _say(f"{folder / record} {reasons.pop(record)}; it is kept in {kept}, with its evidence")
    if reasons:
        _announce(folder, reasons, _copy_of(folder, reasons, prefix) or _copy(folder, reasons, prefix))


def _contents(path: Path) -> bytes | None:
    if path.is_file():
        return path.read_bytes()
    if path.exists():
        raise BadInput(f"{path} would be replaced, and is not a plain file", "move it, or write elsewhere")
    return None


def _written(folder: Path) -> Mapping[str, str]:
    """With no ledger that can be read, nothing is known to be calib's, and so all is kept."""
    with suppress(BadInput):
        return read_stored(folder / LEDGER, Ledger, FORMAT).files
    return {}


def _files_in(folder: Path, names: Collection[str]) -> list[str]:
    paths = (path for name in names for path in (folder / name, *(folder / name).rglob("*")))
    return [str(path.relative_to(folder)) for path in paths if path.is_file() and path.suffix != ".partial"]


def _copy_of(folder: Path, names: Collection[str], prefix: str, beside: Collection[str] = ()) -> Path | None:
    """An earlier copy that holds these files unchanged, and also has the files `beside`."""
    for kept in sorted(folder.glob(f"{prefix}-*")):
        has_all = all((kept / name).is_file() for name in (*names, *beside))
        if has_all and all((kept / name).read_bytes() == (folder / name).read_bytes() for name in names):
            return kept
    return None


def _copy(folder: Path, names: Collection[str], prefix: str) -> Path:
    """Always a new folder, which gets its name only once it is whole."""
    partial = folder / f".{prefix}.{os.getpid()}.partial"
    try:
        shutil.rmtree(partial, ignore_errors=True)  # a killed run may have had this process's number
        for name in names:
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / name, partial / name)
        contents = b"".join((partial / name).read_bytes() for name in sorted(names))
        return partial.rename(_unused(folder, prefix, contents))
    except OSError as error:
        cause = f"cannot keep a copy of what would be replaced: {error.strerror}"
        raise OSError(error.errno, cause, str(folder)) from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _unused(folder: Path, prefix: str, data: bytes) -> Path:
    stem = f"{prefix}-{_digest(data)[:8]}"
    return next(path for n in count() if not (path := folder / (f"{stem}-{n}" if n else stem)).exists())


def _announce(folder: Path, reasons: Mapping[str, str], kept: Path) -> None:
    if len(reasons) > MOST_NAMED:
        what = f"{len(reasons)} files in {folder} were edited, or are not known to be calib's own"
        _say(f"{what}; they are kept in {kept}")
        return
    for name, reason in reasons.items():
        _say(f"{folder / name} {reason}; it is kept as {kept / name}")


def _say(text: str) -> None:
    """Prints the warning at once, so that a later failure cannot swallow it."""
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    print(f"warning: {shown}", file=sys.stderr, flush=True)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
