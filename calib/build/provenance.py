"""What a paper must cite about a calibration."""

import platform
from datetime import datetime, timezone
from typing import Any

from calib.build.evaluate import Evaluation
from calib.core.calibration import Calibration
from calib.core.version import VERSION
from calib.spec import Spec
from calib.validate.estimate import CONFIDENCE


def provenance(spec: Spec, evaluation: Evaluation, earlier: Calibration | None) -> dict[str, Any]:
    """The date is that of the latest measurement, so a rebuild that measures nothing changes nothing."""
    scope = evaluation.scope
    own = {"calib_version": VERSION, "spec": spec.path.name, "spec_sha256": spec.digest}
    if scope.target.loaded:
        source = scope.target.loaded.provenance
        return {**source, **own, "loaded_from": {key: source.get(key) for key in own}}

    ran = [result for result in evaluation.results.values() if result.date]
    same_spec = earlier is not None and earlier.provenance.get("spec_sha256") == spec.digest
    now = datetime.now(timezone.utc).isoformat(timespec="seconds")
    fallback = earlier.provenance.get("date", now) if earlier and same_spec else now
    machine, laboratory = scope.machine if ran or not scope.laboratory else None, scope.laboratory
    page = "huge_page_size" if any(result.huge_pages for result in ran) else "page_size"
    counted = any(result.counted_cycles for result in ran)
    return {
        **own,
        "date": max((result.date for result in ran), default=fallback),
        "device": machine.device if machine else None,
        "microarchitecture": (machine.microarchitecture or None) if machine else None,
        "core": machine.core if machine else None,
        "page_size": machine.facts.get(page) if machine else None,
        "kernel": platform.release() if machine else None,
        "compiler": laboratory.compiler.version if laboratory else None,
        "driver": None,
        "cycle_source": ("PMU" if counted else "a chain of dependent adds") if ran else None,
        "probe_rate": max((result.probe_rate for result in ran), default=None),
        "confidence_level": CONFIDENCE,
    }
