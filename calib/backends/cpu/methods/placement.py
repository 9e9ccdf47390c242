"""The arguments that say which cores run a kernel, and which NUMA nodes hold its memory."""

from calib.core.method import Request, Unsupported
from calib.core.signature import Argument

CORES = Argument("cores", "word", choices=("one", "all", "siblings"), required=False)
MEMORY = Argument("memory", "word", choices=("local", "remote", "interleaved"), required=False)
# Long beside the threads' meeting, and too short for most neighbours to come and go between two probes.
TEAM_SPAN_NS = 50_000


def team(request: Request) -> tuple[int, ...]:
    """The CPUs that run beside the measuring one."""
    cores = request.word("cores", "one")
    if cores != "one":
        request.refuse_in_simulator("one core is simulated")
    if cores == "siblings" and not request.machine.siblings:
        raise Unsupported("the system shows one thread for each core, so no SMT")
    if cores == "all" and request.machine.cores_withheld:
        raise Unsupported(
            f"an affinity mask or cpuset withholds {request.machine.cores_withheld} of the cores"
        )
    return {"one": (), "all": request.machine.peers, "siblings": request.machine.siblings}[cores]


def shares_core(request: Request) -> bool:
    return request.word("cores") == "siblings"


def nodes(request: Request) -> tuple[int, ...]:
    memory, machine = request.word("memory"), request.machine
    if not memory:
        return ()
    if not machine.other_nodes:
        raise Unsupported("the machine has one NUMA node with both CPUs and memory")
    everywhere = (machine.node, *machine.other_nodes)
    chosen = {"local": everywhere[:1], "remote": everywhere[1:2], "interleaved": everywhere}[memory]
    for node in chosen:
        if node in machine.unusable_nodes:
            raise Unsupported(_unusable(node))
    return chosen


def notes(request: Request) -> tuple[str, ...]:
    """Where the memory was, unless it was simply the core's own."""
    machine, chosen = request.machine, nodes(request)
    if chosen:
        where = f"node{'s' * (len(chosen) > 1)} {', '.join(map(str, sorted(chosen)))}"
        return (f"core {machine.core} is on NUMA node {machine.node}, and the memory was on {where}",)
    if machine.node in machine.unusable_nodes:
        return (f"the memory was not on the core's own node: {_unusable(machine.node)}",)
    return ()


def _unusable(node: int) -> str:
    return f"NUMA node {node} has no memory, or a cpuset withholds it"
