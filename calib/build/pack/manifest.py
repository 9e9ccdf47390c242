"""pack.json: what was packed. A copy travels with the raw results."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from calib.core.errors import BadInput
from calib.core.records import Malformed, from_json, to_json

FORMAT = 1
FILE_NAME = "pack.json"


@dataclass(frozen=True)
class PackedMeasure:
    """`question` is a digest. Each point gives the swept arguments, in the order of their names.

    A measure that `--only` left out has None for its points.
    """

    method: str
    question: str
    points: tuple[tuple[float, ...], ...] | None


@dataclass(frozen=True)
class PackedTarget:
    """`options` are as the spec wrote them. `files` has the checksum of each file in the target's folder.

    `benchmarks` maps each measure, and the harness, to a digest of how this calib measures it.
    """

    kind: str
    options: Mapping[str, str]
    measures: Mapping[str, PackedMeasure]
    benchmarks: Mapping[str, str]
    files: Mapping[str, str]


@dataclass(frozen=True)
class Manifest:
    """`asked` and `only` are the command's --target and --only."""

    calib_version: str
    spec: str
    spec_sha256: str
    targets: Mapping[str, PackedTarget]
    asked: tuple[str, ...] = ()
    only: tuple[str, ...] = ()


def manifest_text(manifest: Manifest) -> str:
    return json.dumps({"format": FORMAT, **to_json(manifest)}) + "\n"


def parse_manifest(data: bytes, path: Path) -> Manifest:
    try:
        document = json.loads(data)
        found = document.get("format") if isinstance(document, dict) else None
        if type(found) is int and found != FORMAT:
            raise BadInput(
                f"{path} has format {found}, and this calib reads format {FORMAT}",
                "use the calib that packed it",
            )
        if type(found) is not int:
            raise Malformed("it has no format number")
        return from_json(Manifest, document)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is damaged or cut short: {error}", "copy it again") from error
