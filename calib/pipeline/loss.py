"""What a target's earlier calibration holds that a new build does not make again."""

from calib.core.calibration import Calibration, Parameter

TIMED = ("measured", "simulated")
UNSTEADY_FACTS = ("clock", "dram_size")
MOST_NAMED = 3
# Two processors can share a name, as virtual ones do. Past this share, a value is not the same one again.
SAME_WITHIN = 0.1


def loss(earlier: Calibration, now: Calibration) -> str:
    """As words to follow the earlier file's name. Empty if the new build has it all."""
    pairs = {name: (held, now.parameters.get(name)) for name, held in earlier.parameters.items()}
    measured = {name: (was, held) for name, (was, held) in pairs.items() if held and was.status == "measured"}
    # A packed run may be of any machine, or any age.
    packed = any("packed_from" in each.provenance for each in (earlier, now))
    if measured and packed and earlier.provenance.get("date") != now.provenance.get("date"):
        return "has measured values from another run"
    other = _device(earlier) != _device(now) or any(_is_other_fact(*pair) for pair in pairs.values())
    if other and now.provenance.get("device") and _has_findings(earlier):
        return f"is of another processor ({earlier.provenance.get('device') or earlier.target.arch})"
    if lacking := [name for name, (was, held) in pairs.items() if _is_lost(was, held)]:
        return f"has measured values that this build lacks ({_some(lacking)})"
    if moved := [name for name, (was, held) in measured.items() if _has_moved(was, held)]:
        return f"has measured values that differ from this build's ({_some(moved)})"
    untuned = earlier.provenance.get("tuning") and not now.provenance.get("tuning")
    if untuned and any(was.value != held.value for was, held in measured.values()):
        return "has the measured values that the tuning rests on"
    return ""


def _device(calibration: Calibration) -> tuple[object, ...]:
    return calibration.target.arch, *map(calibration.provenance.get, ("device", "microarchitecture"))


def _is_other_fact(was: Parameter, held: Parameter | None) -> bool:
    if held is None or was.status != "reported" or any(fact in was.origin for fact in UNSTEADY_FACTS):
        return False
    return (held.status, held.origin, held.unit) == (
        was.status,
        was.origin,
        was.unit,
    ) and held.value != was.value


def _has_findings(calibration: Calibration) -> bool:
    return any(
        held.status in (*TIMED, "reported") or any(each.raw for each in held.attempts)
        for held in calibration.parameters.values()
    )


def _is_lost(was: Parameter, held: Parameter | None) -> bool:
    return was.status in TIMED and (held is None or held.status != was.status)


def _has_moved(was: Parameter, held: Parameter) -> bool:
    """A measure that was rewritten asks another question, so its value is expected to move."""
    if (was.origin, was.unit) != (held.origin, held.unit) or was.value is None or held.value is None:
        return False
    (low, high), (new_low, new_high) = was.interval or (was.value,) * 2, held.interval or (held.value,) * 2
    return max(new_low - high, low - new_high) > SAME_WITHIN * abs(was.value)


def _some(names: list[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
