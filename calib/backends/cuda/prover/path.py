"""The instructions that a proved kernel's threads run between its clock reads, in order."""

from itertools import groupby

from calib.backends.cuda.prover.census import is_operation
from calib.backends.cuda.prover.halves import clear_unused_halves
from calib.backends.cuda.prover.region import SASS, find_regions
from calib.backends.cuda.prover.source import has_one_issuer, read_source
from calib.core.kernel import KernelClaim
from calib.core.listing import Listing
from calib.core.method import Unsupported
from calib.isas.sass.ptx import PtxFunction

__all__ = ["is_operation", "timed_path"]

LONGEST_PATH = 1 << 18


def timed_path(claim: KernelClaim, sass: Listing, ptx: PtxFunction) -> list[int]:
    """Indexes into the listing: of one trip, where the claim is for one. Raises Unsupported."""
    if claim.kind == "empty":
        return []
    timed = find_regions(
        claim,
        clear_unused_halves(sass),
        SASS,
        lambda instruction: is_operation(claim, instruction),
        has_one_issuer(claim),
        read_source(claim, ptx).from_end,
    )
    region = timed.regions[0]
    if timed.untimed or region.unsure or any(other.counts != region.counts for other in timed.regions):
        raise Unsupported("its threads do not all take one known way, so calib cannot write its trace")
    if sum(region.counts.values()) > LONGEST_PATH:
        raise Unsupported(f"a thread runs over {LONGEST_PATH:,} instructions, which is too many to simulate")
    path: list[int] = []
    places = [at for at in dict.fromkeys(region.path) if region.counts.get(at)]
    for times, group in groupby(places, key=region.counts.__getitem__):
        body = list(group)
        if times > 1 and sass.instructions[body[-1]].target != body[0]:
            raise Unsupported("its loops are nested or have several exits, so calib cannot write its trace")
        path += body * times
    return path
