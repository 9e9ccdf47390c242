"""The ways in which a kernel fails its claim."""


class Flaw(Exception):
    """`name` is one of those in docs/prover.md. `by_ptxas` settles the blame where the PTX cannot."""

    def __init__(self, name: str, detail: str, remedy: str = "", by_ptxas: bool | None = None) -> None:
        super().__init__(f"{name}: {detail}")
        self.name, self.detail, self.remedy, self.by_ptxas = name, detail, remedy, by_ptxas


class NotFollowed(Flaw):
    def __init__(self, detail: str, remedy: str = "") -> None:
        super().__init__("not-followed", detail, remedy or "keep the timed code to counted loops, inlined")
