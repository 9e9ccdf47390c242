"""Clones real programs, and holds each clone against its original, on designs that it was not fitted to.

    python -m benchmarks.clone_figures DIR [--only GLOB] [--designs GLOB] [--gap FOLDER]

It needs Debian's perl, gcc, sqlite3, postgresql, gawk, zstd, lua5.4, memcached and libmemcached-tools, and
the GAP benchmark suite's programs. The inputs are generated, and DIR keeps them and every count.
"""

from argparse import Namespace
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import groupby
from math import inf
from statistics import median

from benchmarks.clone_counts import BEYOND, DESIGNS, MISSES, counted, timed
from benchmarks.clone_making import clone_of
from benchmarks.clone_programs import Program, chosen, options
from calib.backends.cpu.host import describe_host
from calib.clone.profilers.cachegrind import geometry_of
from calib.core.profile import CACHES

PROFILED = "profiled"
IPC_LIMIT, PROFILED_LIMIT, OTHER_LIMIT = 0.05, 0.03, 0.15
# Misses for each thousand instructions. Where both figures are below this, they are counted apart.
FLOOR = 0.05
# A move of the original's that is less than this share is slight.
SLIGHT = 0.02


@dataclass(frozen=True)
class Figure:
    """`moves` are the original's and the clone's, as shares of their figures on the profiled design."""

    program: str
    design: str
    name: str
    original: float
    clone: float
    moves: tuple[float, float] = (0, 0)

    @property
    def kind(self) -> str:
        return "ipc" if self.name == "ipc" else self.design.split()[0]

    @property
    def error(self) -> float:
        return _change(self.original, self.clone)

    @property
    def is_within(self) -> bool:
        return abs(self.error) <= {"ipc": IPC_LIMIT, PROFILED: PROFILED_LIMIT}.get(self.kind, OTHER_LIMIT)

    @property
    def is_under_floor(self) -> bool:
        return self.name != "ipc" and max(self.original, self.clone) < FLOOR

    @property
    def is_wrong_way(self) -> bool:
        """A clone that stays where its original moves counts too."""
        theirs, ours = self.moves
        return theirs * ours < 0 or (not ours and abs(theirs) >= SLIGHT)

    def __str__(self) -> str:
        mark = "!" if self.is_wrong_way else "." if self.is_under_floor else " " if self.is_within else "*"
        return f"{self.name} {self.original:8.3f} {self.clone:8.3f} {self.error:+7.1%}{mark}"


def judge(original: Program, clone: Program, designs: list[str], arguments: Namespace) -> list[Figure]:
    both, own = (original, clone), geometry_of(describe_host())
    wanted, got = (counted(arguments.folder, each, own, True) for each in both)
    lengths = (
        f"{wanted['instructions'] / 1e6:.0f} M instructions, and its clone {got['instructions'] / 1e6:.0f} M"
    )
    print(f"{original.name}: {lengths}. The original's figure, the clone's, and the error:")
    figures = [Figure(original.name, PROFILED, name, wanted[name], got[name]) for name in MISSES]
    if arguments.runs:
        (theirs, in_kernel), (ours, _) = timed([original, clone], arguments.runs)
        # Both ran at one clock, so this error is that of instructions a cycle.
        rates = wanted["instructions"] / theirs / 1e9, got["instructions"] / ours / 1e9
        figures.append(Figure(original.name, PROFILED, "ipc", *rates))
        print(
            f"  {'a nanosecond':13}{figures[-1]} ({theirs:.2f} s, and {in_kernel:.0%} of all in the kernel)"
        )
    print(f"  {PROFILED:12}", *figures[: len(MISSES)], flush=True)
    for design in designs:
        asked, given = (counted(arguments.folder, each, DESIGNS[design], False) for each in both)
        for name in CACHES:
            moves = _change(wanted[name], asked[name]), _change(got[name], given[name])
            figures.append(Figure(original.name, design, name, asked[name], given[name], moves))
        print(f"  {design:12}", *figures[-len(CACHES) :], flush=True)
    return figures


def summarise(title: str, figures: list[Figure]) -> None:
    judged = [each for each in figures if not each.is_under_floor]
    said = [f"{sum(each.is_within for each in judged)} of {len(judged)} within the limit"]
    if judged:
        worst = max(judged, key=lambda each: abs(each.error))
        said.append(f"median {median(abs(each.error) for each in judged):.1%}")
        said.append(f"worst {worst.error:+.1%} ({worst.program}, {worst.design}, {worst.name})")
    if under := [each for each in figures if each.is_under_floor]:
        said.append(
            f"{len(under)} more under the floor, {sum(each.is_within for each in under)} of them within"
        )
    said.append(f"{sum(each.is_wrong_way for each in figures)} the wrong way")
    print(f"{title}: {'; '.join(said)}")


def report(figures: list[Figure]) -> None:
    print(f"\n* is past the limit, ! went the wrong way, and . is under the floor of {FLOOR}.")
    print(f"Limits: {IPC_LIMIT:.0%} for ipc, {PROFILED_LIMIT:.0%} as profiled, else {OTHER_LIMIT:.0%}.")
    for kind in dict.fromkeys(each.kind for each in figures):
        summarise(kind, [each for each in figures if each.kind == kind])
    others = [each for each in figures if each.kind not in ("ipc", PROFILED, BEYOND)]
    for program, its in groupby(others, lambda each: each.program):
        summarise(f"sizes, ways, lines and TLBs of {program}", list(its))
    summarise("sizes, ways, lines and TLBs of all", others)
    for each in (each for each in figures if each.is_wrong_way):
        theirs, ours = each.moves
        apart = ", under the floor" * each.is_under_floor + ", slight" * (abs(theirs) < SLIGHT)
        print(
            f"wrong way: {each.program}, {each.design}, {each.name}: {theirs:+.1%}, clone {ours:+.1%}{apart}"
        )


def _change(before: float, after: float) -> float:
    return after / before - 1 if before else inf if after else 0


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--designs", action="append", metavar="GLOB", help=f"of {', '.join(DESIGNS)}")
    parser.add_argument("--runs", type=int, default=7, help="of each, for the stopwatch; 0 for no IPC")
    parser.add_argument("--times", type=float, default=1, help="inputs of this many times the usual size")
    parser.add_argument("--cost", action="store_true", help="only say what profiling and cloning take")
    arguments = parser.parse_args()
    designs = [name for name in DESIGNS if any(fnmatchcase(name, glob) for glob in arguments.designs or "*")]
    figures = []
    for program in chosen(arguments, arguments.times):
        folder = arguments.folder / f"times-{arguments.times:g}" / program.name
        if arguments.originals:
            own = counted(arguments.folder, program, geometry_of(describe_host()), True)
            for design in designs:
                counted(arguments.folder, program, DESIGNS[design], False)
            print(f"{program.name}:", *(f"{name} {value:.3f};" for name, value in own.items()), flush=True)
        elif (clone := clone_of(program, arguments, folder)) and arguments.cost:
            ((seconds, in_kernel),) = timed([program], 3)
            print(f"{program.name}: it runs for {seconds / (1 - in_kernel):.2f} s", flush=True)
        elif clone:
            figures += judge(program, clone, designs, arguments)
    if figures:
        report(figures)


if __name__ == "__main__":
    main()
