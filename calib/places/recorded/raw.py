"""Opens raw results, and refuses any that are not whole."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from calib.core.errors import BadInput
from calib.core.stored import newer_format
from calib.places.recorded.checksum import cksum, listed
from calib.places.recorded.manifest import FILE_NAME, FORMAT, Manifest, parse_manifest

CHECKSUMS, RUN, SOURCES = "pack-checksums.txt", "pack-run.txt", "pack-sources.txt"
COPY_AGAIN = "copy the whole of raw/ again, or repeat `make run`"


@dataclass(frozen=True)
class Run:
    """When a target's run ended, and under which release of Linux."""

    date: str
    kernel: str


class RawResults:
    """`given` is a pack's folder, or its raw/."""

    def __init__(self, given: Path) -> None:
        self.folder = _locate(given)
        data = (self.folder / FILE_NAME).read_bytes()
        self.manifest: Manifest = parse_manifest(data, self.folder / FILE_NAME)
        self._manifest_checksum = cksum(data)

    def verified_copy(self, name: str, copy: Path) -> Run:
        """Only what the run itself sealed is copied, so nothing else can be read by mistake."""
        folder = self.folder / name
        if not folder.is_dir():
            begun = any(path.name.startswith(f"{name}.unfinished") for path in self.folder.iterdir())
            state = "failed, was interrupted, or is still going" if begun else "is missing"
            raise BadInput(
                f"{self.folder} is incomplete: the run of '{name}' {state}",
                "repeat `make run`, or conclude for other targets with --target",
            )
        copy.mkdir(parents=True)
        for file, checksum in _sealed(folder).items():
            (copy / file).write_bytes(_checked(folder / file, checksum))

        run = dict(line.partition(" ")[::2] for line in _text(copy / RUN).splitlines())
        found = run.get("format", "")
        if found.isdecimal() and int(found[:9]) > FORMAT:
            raise newer_format(folder / RUN, int(found[:9]), FORMAT)
        if not found.isdecimal() or not _is_date(run.get("date", "")):
            raise BadInput(f"{folder / RUN} is not a record of a run", COPY_AGAIN)
        if run.get("target") != name:
            raise BadInput(f"{folder} holds the results of target '{run.get('target')}'", COPY_AGAIN)
        if run.get("manifest") != self._manifest_checksum:
            raise BadInput(
                f"{folder} was not run from {self.folder / FILE_NAME}: that is altered, or from another pack",
                COPY_AGAIN,
            )
        built_from = listed(_text(copy / SOURCES))
        for path, checksum in self.manifest.targets[name].files.items():
            if built_from.get(path) != checksum:
                raise BadInput(
                    f"{folder} was run with an altered targets/{name}/{path}",
                    "pack again, and run that unchanged",
                )
        return Run(run["date"], run.get("kernel", ""))


def _locate(given: Path) -> Path:
    if not given.is_dir():
        raise BadInput(f"{given} is not a folder", "give --from the raw/ that `make run` left")
    if (given / "raw" / FILE_NAME).is_file():
        return given / "raw"
    if (given / "run.sh").is_file() and not (given / "raw").is_dir():
        raise BadInput(f"{given} has not been run: it has no raw/", "run `make run` in it")
    if (given / FILE_NAME).is_file() and not (given / "run.sh").is_file():
        return given
    within = given / "raw" if (given / "run.sh").is_file() else given
    raise BadInput(
        f"{within} is not the whole of a packed run's raw results: it has no {FILE_NAME}",
        "give --from the raw/ that `make run` left in a folder from `calib pack`",
    )


def _sealed(folder: Path) -> dict[str, str]:
    """The list's last line is the checksum of the rest."""
    if not (folder / CHECKSUMS).is_file():
        raise BadInput(f"{folder} is incomplete: {CHECKSUMS} is missing", COPY_AGAIN)
    body, _, seal = (folder / CHECKSUMS).read_bytes().rpartition(b"end ")
    if seal.endswith(b"\r\n"):
        raise BadInput(
            f"{folder / CHECKSUMS} was altered: its line ends have become Windows's",
            "copy raw/ again as binary files or in an archive; in git, mark it -text",
        )
    files = listed(body.decode(errors="replace"))
    if seal != f"{cksum(body)}\n".encode() or any(Path(file).name != file or "\0" in file for file in files):
        raise BadInput(f"{folder / CHECKSUMS} is cut short or altered", COPY_AGAIN)
    return files


def _checked(path: Path, checksum: str) -> bytes:
    if not path.is_file():
        raise BadInput(f"{path.parent} is incomplete: {path.name} is missing", COPY_AGAIN)
    data, size = path.read_bytes(), checksum.partition(" ")[2]
    if size.isdecimal() and len(data) < int(size):
        raise BadInput(f"{path} is cut short: it has {len(data):,} of its {int(size):,} bytes", COPY_AGAIN)
    if cksum(data) != checksum:
        raise BadInput(f"{path} was altered after the run: its checksum differs", COPY_AGAIN)
    return data


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


def _is_date(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True
