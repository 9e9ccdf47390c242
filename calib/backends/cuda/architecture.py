"""Which architecture a `cuda(...)` target is compiled for, and whose tables it takes."""

from dataclasses import dataclass

from calib.backends.cuda.launcher import Card, find_card
from calib.core.checked_spec import Target
from calib.core.errors import BadInput, MissingTool
from calib.core.machine import Machine
from calib.isas.sass.ptx_forms import GPU_ARCHITECTURES, table_architecture

WAYS_ON = (
    "prove the kernels here with --no-run; or `calib pack` the spec, `make run` it on a machine with the "
    "card, and build with --from"
)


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
