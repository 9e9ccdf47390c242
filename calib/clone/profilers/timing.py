"""A traced workload's IPC and kernel's share, from native runs, where those do the same work as the trace."""

from collections.abc import Callable
from dataclasses import dataclass

from calib.clone.profilers.service import Served
from calib.clone.profilers.stopwatch import Timed
from calib.clone.profilers.workload import Used
from calib.clone.tracer.records import Trace
from calib.core.profile import Reading, most_possible

TIMED = "Valgrind's instructions over a native run's cycles"
SHORTEST_S, NOISY, CROWDED = 0.02, 0.15, 0.3
MOST_UNACCOUNTED = 0.02
LEAST_SLOWDOWN = 6  # of a command under the tracer, unless it waits for memory or watches a clock
STARTING_S = 1
OTHER_LENGTH = 0.2
HIDES_TIME = "it ignores SIGCHLD, and Linux then keeps no account of its children's time"
PACED = "the work that it does depends on how fast it runs, and Valgrind slows it"
PACED_LOAD = (
    "its load seems to last a set time, so it did less under Valgrind; give the load a set number of requests"
)
NO_LOAD = "it has no IPC or kernel's share, since those need a native run under the same load; give --load"


@dataclass(frozen=True)
class Runs:
    """`again` counts its instructions once more, with Valgrind at another speed and on one core."""

    traced: Trace
    native: Used
    is_parallel: bool
    again: Callable[[], int]

    def obstacle(self) -> str | None:
        """Why the trace's instructions and the native cycles do not make an IPC."""
        slow, fast = self.traced.used, self.native
        life = slow.life if isinstance(slow, Served) else slow
        traced_s = sum(each.processor_s for each in self.traced.processes)
        if traced_s > (1 + MOST_UNACCOUNTED) * (life.user + life.system):
            return HIDES_TIME
        if isinstance(slow, Served) and isinstance(fast, Served):
            is_paced = slow.elapsed < 1.25 * fast.elapsed or slow.load < fast.load / 3 - 0.05
            return PACED_LOAD if is_paced else None
        # Threads and processes may spin as they wait for each other.
        if not self.is_parallel and slow.user > STARTING_S + LEAST_SLOWDOWN * fast.user:
            return None
        return PACED if abs(self.again() / self.traced.instructions - 1) > OTHER_LENGTH else None


def no_ipc(why: str) -> Reading:
    return Reading(TIMED, {}, notes=(f"it has no IPC, since {why}",))


def timed_reading(instructions: int, timed: Timed) -> Reading:
    if timed.seconds < SHORTEST_S / 10:
        return no_ipc("it ran too briefly to be timed")
    if (ipc := instructions / timed.cycles) > most_possible("ipc"):
        return no_ipc("it did far more work under Valgrind")
    doubts = {
        f"its IPC is rough, since it ran for only {1000 * timed.seconds:.0f} ms": timed.seconds < SHORTEST_S,
        f"its IPC is the quickest run's, and the median took {timed.spread:.0%} longer": timed.spread > NOISY,
        f"its IPC may be low, since another thread had the core for {timed.shared:.0%} or more of each run": (
            timed.shared > CROWDED
        ),
    }
    return Reading(TIMED, {"ipc": ipc}, notes=tuple(note for note, holds in doubts.items() if holds))
