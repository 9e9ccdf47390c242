"""A profile as rows."""

from calib.clone.figures import counted_at
from calib.core.causes import Phase
from calib.core.profile import CACHES, Profile
from calib.report.terminal import columns
from calib.report.wording import amount, number

PHASE_HEADS = ("phase", "of the run", "threads", *(f"{each}_mpki" for each in CACHES), "shared misses")


def profile_table(profile: Profile) -> str:
    counted = {name: value for name, value in profile.metrics.items() if value is not None}
    rows = [(name, number(value), profile.sources.get(name) or "") for name, value in counted.items()]
    lines = [*columns(rows, right=[1])]
    if missing := [name for name in profile.metrics if name not in counted]:
        lines.append(f"  not counted: {', '.join(missing)}")
    for level in CACHES if profile.sensitivities.caches else ():
        curve = (f"{amount(at.size, 'B')} {number(rate)}" for at, rate in counted_at(profile, level).items())
        lines.append(f"  {level}_mpki by size{', estimated' * bool(profile.causes)}: {', '.join(curve)}")
    if effect := profile.sensitivities.prefetcher:
        lines.append(f"  prefetchers change IPC by {effect.gain:+.1%} ({effect.source})")
    if profile.kernel_share is not None:
        lines.append(f"  {profile.kernel_share:.1%} of its time was in the kernel, which a clone leaves out")
    if profile.causes:
        total = sum(each.instructions for each in profile.causes.phases)
        cells = [(str(place), *_cells(each, total)) for place, each in enumerate(profile.causes.phases, 1)]
        lines += ["", *columns([PHASE_HEADS, *cells], right=list(range(1, len(PHASE_HEADS))))]
    return "\n".join(lines)


def _cells(phase: Phase, total: int) -> list[str]:
    kinds = (phase.near, phase.far)
    shared = sum(each.rate * (each.shared_read + each.shared_written) for each in kinds)
    return [
        f"{phase.instructions / total:.0%}",
        str(len(phase.threads)),
        *(f"{phase.counts.get(f'{each}_mpki', 0):.2f}" for each in CACHES),
        f"{shared / (sum(each.rate for each in kinds) or 1):.0%}",
    ]
