"""What checking one file found."""

from dataclasses import dataclass

from calib.core.errors import BadInput


@dataclass(frozen=True)
class Checked:
    """`error` says why the file could not be checked at all. `notes` say what it was read as."""

    path: str
    faults: tuple[str, ...] = ()
    error: str | None = None
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def exit_status(self) -> int:
        return BadInput.exit_status if self.error else 1 if self.faults else 0
