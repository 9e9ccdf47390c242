"""Picks, among a target's definitions of one name, the one that holds."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from calib.spec import syntax
from calib.spec.diagnostics import Diagnostics
from calib.spec.lines import Line, Rank


class Chosen(NamedTuple):
    """`replaces` is the measure or derive, if any, that an `assume` stands in for."""

    statement: syntax.Definition
    line: Line
    replaces: syntax.Measure | syntax.Derive | None = None


def choose_definitions(lines: Iterable[Line], diagnostics: Diagnostics) -> dict[str, Chosen]:
    """The definitions that hold, in written order."""
    rivals: dict[str, list[Chosen]] = defaultdict(list)
    for line in lines:
        if isinstance(line.statement, syntax.Definition):
            rivals[line.statement.name.text].append(Chosen(line.statement, line))
    chosen = sorted(
        (_choose(group, diagnostics) for group in rivals.values()), key=lambda held: held.line.order
    )
    return {held.statement.name.text: held for held in chosen}


def _choose(rivals: list[Chosen], diagnostics: Diagnostics) -> Chosen:
    holder, *others = sorted(rivals, key=_precedence)
    for rival in others:
        if not _overrides(rival, holder):
            name = rival.statement.name
            if holder.line.origin.shipped and not rival.line.origin.shipped:
                message = (
                    f"the library already defines '{name}'; amend its checks, assume a value, or rename this"
                )
            elif holder.statement.at == rival.statement.at:
                message = f"'{name}' is defined again on each pass of the loop; splice ${{...}} into its name"
            else:
                message = f"'{name}' is already defined at {holder.statement.at}"
            diagnostics.error(name.at, message)
        elif isinstance(rival.statement, syntax.Assume):
            replaces = holder.replaces if isinstance(holder.statement, syntax.Assume) else holder.statement
            holder = Chosen(rival.statement, rival.line, replaces)
        else:
            holder = rival
    return holder


def _precedence(rival: Chosen) -> tuple[int, bool]:
    """Among used files of one rank, an assume wins wherever it stands."""
    rank = rival.line.origin.rank
    return rank, rank not in (Rank.SPEC, Rank.BLOCK) and isinstance(rival.statement, syntax.Assume)


def _overrides(rival: Chosen, holder: Chosen) -> bool:
    new, old = rival.line.origin, holder.line.origin
    if not isinstance(rival.statement, syntax.Assume):
        return new.in_block and not old.in_block and not old.shipped
    other_file = rival.statement.at.file != holder.statement.at.file
    return new.rank > old.rank or (other_file and not isinstance(holder.statement, syntax.Assume))
