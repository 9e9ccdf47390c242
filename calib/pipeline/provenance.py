"""What a paper must cite about a calibration."""

import platform
from typing import Any

from calib.core.calibration import Calibration
from calib.core.checked_spec import Spec
from calib.core.privacy import without_folders
from calib.core.protocols.measuring import measuring
from calib.core.trial import now
from calib.core.version import VERSION
from calib.pipeline.evaluate import Evaluation
from calib.validate.interval import CONFIDENCE


def provenance(spec: Spec, evaluation: Evaluation, earlier: Calibration | None) -> dict[str, Any]:
    """The date is that of the latest measurement, so a rebuild that measures nothing changes nothing."""
    scope = evaluation.scope
    own = {"calib_version": VERSION, "spec": spec.path.name, "spec_sha256": spec.digest}
    if scope.target.loaded:
        source = scope.target.loaded.provenance
        return {**source, **own, "loaded_from": {key: source.get(key) for key in own}}

    ran = [result for result in evaluation.results.values() if result.date]
    same_spec = earlier is not None and earlier.provenance.get("spec_sha256") == spec.digest
    fallback = earlier.provenance.get("date", now()) if earlier and same_spec else now()
    measurer = scope.measurer
    machine = scope.machine if ran or scope.recorded or (scope.runs and not measurer) else None
    cited: dict[str, Any] = {
        **own,
        "date": max((result.date for result in ran), default=fallback),
        "device": machine.device if machine else None,
        "microarchitecture": (machine.microarchitecture or None) if machine else None,
        "core": None,
        "page_size": machine.facts.get("page_size") if machine else None,
        "kernel": platform.release() if machine else None,
        **dict.fromkeys(("compiler", "driver", "cycle_source", "probe_rate")),
        "confidence_level": CONFIDENCE,
        **(measuring(scope.target.kind).cited(machine) if machine else {}),
        **(measurer.suite.provenance([result.conditions for result in ran]) if measurer else {}),
        **(scope.recorded.provenance if scope.recorded else {}),
    }
    # A compiler that was built from a clone names that in its version.
    return {**cited, "compiler": cited["compiler"] and without_folders(cited["compiler"])}
