"""Which architecture a `cuda(...)` target is compiled for, and whose tables it takes."""

from dataclasses import dataclass

from calib.backends.cuda.launcher import Card
from calib.core.checked_spec import Target
from calib.core.errors import BadInput, MissingTool
from calib.core.machine import Machine
from calib.isas.sass.ptx_forms import GPU_ARCHITECTURES, table_architecture


@dataclass(frozen=True)
class Chip:
    """`machine.arch` is what nvcc is given, and `table` the one of GPU_ARCHITECTURES that describes it."""

    machine: Machine
    table: str
    card: Card | None = None


def chip_of(target: Target, card: Card | None) -> Chip:
    """Without a card, the target must name its architecture."""
    asked, like = (str(target.options.get(key, "")) for key in ("arch", "like"))
    if card and asked and asked.rstrip("af") != card.arch.rstrip("a"):
        raise MissingTool(
            f"{target.position}: '{target.name}' is {asked}, and the card is {card.name} ({card.arch})",
            "choose another card with cuda(device = N), or leave `arch` out",
        )
    arch = card.arch if card else asked
    table = table_architecture(like or arch)
    if table is None:
        raise BadInput(
            f"{target.position}: calib has no tables for {like or arch}",
            f"name the nearest with cuda(like = ...): {', '.join(GPU_ARCHITECTURES)}",
        )
    arch = table_architecture(arch) or arch
    index = int(target.options.get("device", 0))
    return Chip(card.machine(arch, index) if card else Machine(arch, "", frozenset(), arch), table, card)
