"""Finds the card and the toolkit for a target, or says how to go on without them."""

import tempfile
from pathlib import Path

from calib.backends.cuda.architecture import chip_of
from calib.backends.cuda.launcher import Card, has_driver
from calib.backends.cuda.toolchain.toolkit import find_toolkit
from calib.core.checked_spec import Target
from calib.core.errors import MissingTool
from calib.core.progress import Progress
from calib.core.records import Malformed
from calib.pipeline.cache import Cache
from calib.pipeline.gpu.laboratory import GpuLaboratory
from calib.pipeline.gpu.live import LiveBench, describe_card
from calib.places.local.process import RunFailed

WAYS_ON = (
    "prove the kernels here with --no-run; or `calib pack` the spec, `make run` it on a machine with the "
    "card, and build with --from"
)


def find_card(index: int) -> Card:
    """Raises MissingTool, whose cause is the driver's own."""
    if not has_driver():
        raise MissingTool("there is no NVIDIA driver")
    with tempfile.TemporaryDirectory(prefix="calib-") as scratch:
        try:
            return describe_card(find_toolkit(), Path(scratch), index)
        except (RunFailed, Malformed) as error:
            raise MissingTool(str(error)) from error


def card_for(target: Target, needed: bool) -> Card | None:
    """None when it is not `needed`, and the target names its architecture."""
    if "arch" in target.options and not needed:
        return None
    try:
        return find_card(int(target.options.get("device", 0)))
    except MissingTool as error:
        remedy = error.remedy or (WAYS_ON if needed else "")
        unnamed = "name its architecture, as in cuda(arch = sm_90a)" * ("arch" not in target.options)
        raise MissingTool(
            f"{target.position}: no GPU for '{target.name}': {error.cause}",
            ", and ".join(filter(None, (unnamed, remedy))),
        ) from error


def open_laboratory(target: Target, cache: Cache, progress: Progress, run: bool) -> GpuLaboratory:
    chip = chip_of(target, card_for(target, run))
    bench = LiveBench(find_toolkit(), chip.machine.arch, chip.machine.core, progress)
    return GpuLaboratory(chip, bench, cache, progress, run)
