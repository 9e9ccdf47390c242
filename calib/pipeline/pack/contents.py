"""pack-contents.json: the texts that a run was built from, for a calib whose own have since changed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from calib.core.calibration import Parameter
from calib.core.errors import BadInput
from calib.core.records import to_json
from calib.core.stored import read_stored
from calib.pipeline.cache import Cache, Result
from calib.pipeline.laboratory import NotRecorded

FORMAT = 1
FILE_NAME = "pack-contents.json"
HARNESS = "harness/"


@dataclass(frozen=True)
class Contents:
    """`texts` has the harness, and whatever else the target's own results leave out."""

    calib_version: str
    texts: Mapping[str, str]

    @property
    def harness(self) -> dict[str, str]:
        return {path: text for path, text in self.texts.items() if path.startswith(HARNESS)}

    def lacking(self, what: str) -> NotRecorded:
        return NotRecorded(
            f"calib {self.calib_version} packed {what}",
            "conclude with that calib, or pack and run again",
        )

    def not_run(self, unit: str) -> Result:
        why = self.lacking("no run of the benchmark that this calib asks for")
        return Result(Parameter("not_run", None, unit, reason=why.cause, remedy=why.remedy), {})

    def credited(self, result: Result, cache: Cache, own_harness: Mapping[str, str]) -> Result:
        """Says that the code which ran is not this calib's, and shows the harness that did run."""
        if not result.parameter.attempts:
            return result
        files = {
            path: name
            for path, name in result.files.items()
            if path.removeprefix("benchmarks/") not in own_harness
        }
        files |= {f"benchmarks/{path}": cache.keep_evidence(text) for path, text in self.harness.items()}
        origin = f"as calib {self.calib_version} packed it, with other source than this calib's"
        return replace(result, parameter=replace(result.parameter, origin=origin), files=files)


def contents_text(contents: Contents) -> str:
    return json.dumps({"format": FORMAT, **to_json(contents)}) + "\n"


def read_contents(raw: Path) -> Contents:
    contents = read_stored(raw / FILE_NAME, Contents, FORMAT, "repeat `make run`")
    for path in contents.harness:  # these are written again, as evidence
        if ".." in Path(path).parts or "\0" in path:
            raise BadInput(f"{FILE_NAME} in the raw results is damaged: it names {path!r}", "pack again")
    return contents
