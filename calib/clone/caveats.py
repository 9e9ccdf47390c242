"""What a comparison rests on that neither profile measured."""

from collections.abc import Iterator

from calib.clone.figures import USUAL_TLB, known_figures
from calib.core.profile import CACHES, Profile
from calib.report.wording import amount


def caveats(original: Profile, got: Profile) -> Iterator[str]:
    known = known_figures(original)
    if "ipc" in known and original.device != got.device:
        yield "the profile's IPC may be another processor's, and was matched on this one"
    if original.arch and original.arch != got.arch:
        yield f"the original was counted on {original.arch}, and the clone's counts hold for {got.arch}"
    if not original.causes:
        yield "the profile has counts and no causes, so the clone's are those of a typical program"
    if not original.cachegrind:
        yield "the original was counted by another tool, and the clone as Cachegrind counts"
        if (own := got.cachegrind and got.cachegrind.geometry) and any(f"{x}_mpki" in known for x in CACHES):
            sizes = ", ".join(f"{x.upper()} {amount(getattr(own, x).size, 'B')}" for x in CACHES)
            yield f"the profile does not name its caches, so they are assumed to be this machine's: {sizes}"
    if not original.causes and known.keys() & {"itlb_mpki", "dtlb_mpki"}:
        sets, ways = USUAL_TLB
        yield f"the profile does not name its TLBs, so each is assumed to have {sets * ways:,} entries"
    if original.sensitivities.prefetcher and not got.sensitivities.prefetcher:
        yield "the prefetchers' effect is not checked, since that needs a gem5 that runs the clone"
    if "ipc" in known:  # the clone's own notes are all about its timing
        yield from (f"of the clone: {note}" for note in got.notes)
