"""A gem5 system written by calib. The comment beside each option says where it came from.

    gem5.opt system.py [OPTIONS] BINARY [ARGS...]

Importing this file runs nothing. For a board of your own, use make_processor(cores),
make_cache_hierarchy(), make_memory(size) and Machine.clock.
"""

# Target: host (x86_64, AMD EPYC), by calib 0.1.0
# Warning: cpu.fetchWidth above 12 needs gem5 25.1
# Warning: the system's reported figure stands in for l1i_size, l1i_ways, l2_ways, l3_size, l3_ways
# Warning: defaults stand in for l1_dtlb_entries, dram_bandwidth_all_cores

import argparse
import os
import sys
from pathlib import Path

from gem5.components.boards.simple_board import SimpleBoard
from gem5.components.cachehierarchies.classic.abstract_classic_cache_hierarchy import (
    AbstractClassicCacheHierarchy,
)
from gem5.components.memory.simple import SingleChannelSimpleMemory
from gem5.components.processors.base_cpu_core import BaseCPUCore
from gem5.components.processors.base_cpu_processor import BaseCPUProcessor
from gem5.isas import ISA
from gem5.resources.resource import BinaryResource
from gem5.simulate.exit_event import ExitEvent
from gem5.simulate.simulator import Simulator
from m5 import objects
from m5.defines import buildEnv
from m5.params import NULL
from m5.util import fatal, warn
from m5.util.convert import toMemoryBandwidth, toMemorySize

if not hasattr(objects, "X86O3CPU"):
    fatal("this system needs a gem5 that was built for X86")


class Machine:
    clock = "3668MHz"  # clock 3668.1 MHz (measured), rounded to 3668
    cores = 1  # default: keeps a plain run fast; core_count 2 (reported)
    memory_size = "2GiB"  # default: keeps a plain run light; dram_size 24681188KiB (reported)
    cache_line_size = 64  # cache_line_size 64B (measured)
    cache_levels = 3  # the L3 parameters have values


class Core(objects.X86O3CPU):
    fetchWidth = 16  # fitted to whole programs, from 12: default: fetch runs ahead, to cover its pause at each line
    decodeWidth = 12  # tuned for plain_code_cost, but plain_code_cost is out of reach, from 6: issue_width 5.9791 op/cycle (measured), rounded to 6
    renameWidth = 12  # tuned for plain_code_cost, but plain_code_cost is out of reach, from 6: issue_width 5.9791 op/cycle (measured), rounded to 6
    dispatchWidth = 12  # tuned for plain_code_cost, but plain_code_cost is out of reach, from 6: issue_width 5.9791 op/cycle (measured), rounded to 6
    issueWidth = 12  # tuned for plain_code_cost, but plain_code_cost is out of reach, from 6: issue_width 5.9791 op/cycle (measured), rounded to 6
    wbWidth = 12  # tuned for plain_code_cost, but plain_code_cost is out of reach, from 6: issue_width 5.9791 op/cycle (measured), rounded to 6
    commitWidth = 12  # tuned for plain_code_cost, but plain_code_cost is out of reach, from 6: issue_width 5.9791 op/cycle (measured), rounded to 6
    numROBEntries = 302  # rob_size 302 (measured)
    LQEntries = 134  # load_queue_size 134 (measured)
    SQEntries = 63  # store_queue_size 63 (measured)
    fetchToDecodeDelay = 9  # branch_mispredict_penalty 17.068 cycles (measured), rounded to 17, less 8 spent in other stages
    LSQDepCheckShift = 0  # default: gem5's 4 makes neighbouring accesses conflict
    _branchPred = "TAGE_SC_L_64KB"  # fitted to whole programs, from LTAGE: default: nothing measured it
    _dtlb_entries = 64  # l1_dtlb_entries 64 (default, as it is rejected)
    needsTSO = False  # default: it lets one store at a time reach the cache
    fetchQueueSize = 96  # fitted to whole programs
    _numIQEntries = 151  # default: half the reorder buffer, or the load queue if that is larger
    squashWidth = 302  # numROBEntries, so that a misprediction costs the same however full
    numPhysIntRegs = 366  # default: enough that the reorder buffer fills first
    fetchBufferSize = 64  # one cache line
    backComSize = 9  # holds the longest delay between stages
    forwardComSize = 26  # holds a whole window that finishes at once
    numPhysFloatRegs = 366  # default: enough that the reorder buffer fills first


# An op class that is not named here keeps the units of gem5's default pool.
UNITS = {
    "IntAlu": {
        "opLat": 1,  # add_i64_latency 1.0003 cycles (measured), rounded to 1
        "count": 10,  # tuned until plain_integer_cost reads right, from 4: add_i64_throughput 3.9828 op/cycle (measured), rounded to 4
        "pipelined": True,  # one operation a cycle per unit fits add_i64_throughput best
    },
    "IntMult": {
        "opLat": 2,  # mul_i64_latency 3.0002 cycles (measured), rounded to 3, less 1 for the IntAlu micro-op that follows
        "count": 1,  # mul_i64_throughput 1.0006 op/cycle (measured), capped at 0.5: gem5 makes each wait for the one before
        "pipelined": True,  # one operation a cycle per unit fits mul_i64_throughput best
    },
    "SimdFloatAdd": {
        "opLat": 3,  # add_fp64_latency 2.9977 cycles (measured), rounded to 3
        "count": 2,  # add_fp64_throughput 1.9996 op/cycle (measured)
        "pipelined": True,  # one operation a cycle per unit fits add_fp64_throughput best
    },
    "SimdFloatMult": {
        "opLat": 3,  # mul_fp64_latency 2.9989 cycles (measured), rounded to 3
        "count": 2,  # mul_fp64_throughput 1.9997 op/cycle (measured)
        "pipelined": True,  # one operation a cycle per unit fits mul_fp64_throughput best
    },
    "SimdFloatDiv": {
        "opLat": 13,  # div_fp64_latency 12.993 cycles (measured), rounded to 13
        "count": 3,  # div_fp64_throughput 0.20011 op/cycle (measured), rounded to 0.231
        "pipelined": False,  # one operation in 13 cycles per unit fits div_fp64_throughput best
    },
    "SimdFloatSqrt": {
        "opLat": 21,  # sqrt_fp64_latency 20.992 cycles (measured), rounded to 21
        "count": 3,  # sqrt_fp64_throughput 0.11918 op/cycle (measured), rounded to 0.143
        "pipelined": False,  # one operation in 21 cycles per unit fits sqrt_fp64_throughput best
    },
    "SimdAdd": {
        "opLat": 1,  # add_i32x4_latency 0.99978 cycles (measured), rounded to 1
        "count": 8,  # add_i32x4_throughput 4.003 op/cycle (measured), 2 micro-ops each
        "pipelined": True,  # one operation a cycle per unit fits add_i32x4_throughput best
    },
    "SimdMult": {
        "opLat": 3,  # mul_i32x4_latency 2.9976 cycles (measured), rounded to 3
        "count": 4,  # mul_i32x4_throughput 2.0012 op/cycle (measured), 2 micro-ops each
        "pipelined": True,  # one operation a cycle per unit fits mul_i32x4_throughput best
    },
    "SimdAlu": {
        "opLat": 1,  # xor_i32x4_latency 1.0003 cycles (measured), rounded to 1
        "count": 8,  # xor_i32x4_throughput 4.0019 op/cycle (measured), 2 micro-ops each
        "pipelined": True,  # one operation a cycle per unit fits xor_i32x4_throughput best
    },
    "MemRead": {
        "opLat": 1,  # default: the caches hold the latency
        "count": 3,  # load_i64_throughput 2.9698 op/cycle (measured), rounded to 3
        "pipelined": True,  # one operation a cycle per unit fits load_i64_throughput best
    },
    "MemWrite": {
        "opLat": 1,  # default: the caches hold the latency
        "count": 2,  # store_i64_throughput 2.0013 op/cycle (measured)
        "pipelined": True,  # one operation a cycle per unit fits store_i64_throughput best
    },
}


class L1ICache(objects.Cache):
    size = "32KiB"  # reported_l1i_size 32KiB (reported), as l1i_size is rejected
    assoc = 8  # reported_l1i_ways 8 (reported), as l1i_ways is absent
    data_latency = 1  # default: gem5 does not pipeline fetch, so more would slow straight code
    tag_latency = 1  # default: data_latency holds the rest
    response_latency = 1  # default: data_latency holds the rest
    mshrs = 4  # default: nothing measured it
    tgts_per_mshr = 64  # default: enough that loads from one line do not block the cache
    is_read_only = True  # default: it holds instructions


class L1DCache(objects.Cache):
    size = "32KiB"  # l1d_size 32KiB (measured)
    assoc = 8  # l1d_ways 8 (measured)
    data_latency = 3  # l1d_latency 3.9979 cycles (measured), rounded to 4, less 1 spent on the way
    tag_latency = 1  # default: data_latency holds the rest
    response_latency = 1  # default: data_latency holds the rest
    mshrs = 20  # misses_in_flight 20.232 (measured), rounded to 20
    tgts_per_mshr = 64  # default: enough that loads from one line do not block the cache
    write_buffers = 20  # default: one for each miss
    prefetcher = NULL  # default: nothing measured it


class L2Bus(objects.L2XBar):
    width = 64  # default: a line in two cycles, as a slower bus adds latency


class L2Cache(objects.Cache):
    size = "1MiB"  # l2_size 1MiB (measured)
    assoc = 8  # reported_l2_ways 8 (reported), as l2_ways is rejected
    data_latency = 9  # l2_latency 14.039 cycles (measured), rounded to 14, less 5 spent on the way
    tag_latency = 1  # default: data_latency holds the rest
    response_latency = 1  # default: data_latency holds the rest
    mshrs = 48  # default: enough that the L1's misses are the limit
    tgts_per_mshr = 64  # default: enough that loads from one line do not block the cache
    write_buffers = 48  # default: one for each miss
    prefetcher = objects.AMPMPrefetcher()  # fitted to whole programs, from none: default: nothing measured it


class L3Bus(objects.L2XBar):
    width = 64  # default: a line a cycle, as l3_bandwidth has no value
    header_latency = 0  # default: so that the width sets the bandwidth


class L3Cache(objects.Cache):
    size = "32MiB"  # reported_l3_size 32MiB (reported), as l3_size is rejected
    assoc = 16  # reported_l3_ways 16 (reported), as l3_ways is rejected
    data_latency = 48  # l3_latency 56.992 cycles (measured), rounded to 57, less 9 spent on the way
    tag_latency = 1  # default: data_latency holds the rest
    response_latency = 1  # default: data_latency holds the rest
    mshrs = 48  # default: enough that the L1's misses are the limit
    tgts_per_mshr = 64  # default: enough that loads from one line do not block the cache
    write_buffers = 48  # default: one for each miss
    prefetcher = NULL  # default: nothing measured it


class MemoryBus(objects.SystemXBar):
    width = 64  # default: a line at a time, so that memory sets the bandwidth
    header_latency = 0  # default: so that memory sets the bandwidth


class Dram:
    latency = "152.607ns"  # dram_latency 580.34 cycles (measured), rounded to 580, less 21 spent on the way
    latency_var = "0ns"  # default: nothing measured it
    bandwidth = "37.25GiB/s"  # dram_bandwidth_all_cores 40 GB/s (default, as it is rejected)


def make_unit(op_classes, opLat, count, pipelined):
    ops = [objects.OpDesc(opClass=name, opLat=opLat, pipelined=pipelined) for name in op_classes]
    return objects.FUDesc(count=count, opList=ops)


def make_pool(default_pool):
    """UNITS, then what is left of the default pool, so that every op class of this gem5 has a unit."""
    left = [name for name in objects.OpClass.vals if name != "No_OpClass"]
    units = []
    for name, options in UNITS.items():
        op_classes = [name, "Float" + name] if name in ("MemRead", "MemWrite") else [name]
        units.append(make_unit(op_classes, **options))
        left = [other for other in left if other not in op_classes]
    for unit in default_pool.FUList:
        kept = [op for op in unit.opList if op.opClass.value in left]
        if kept and int(unit.count):
            ops = [objects.OpDesc(opClass=op.opClass, opLat=op.opLat, pipelined=op.pipelined) for op in kept]
            units.append(objects.FUDesc(count=unit.count, opList=ops))
            left = [name for name in left if name not in [op.opClass.value for op in kept]]
    if left:
        units.append(make_unit(left, opLat=1, count=1, pipelined=True))
    return objects.FUPool(FUList=units)


def make_core(number):
    core = Core(cpu_id=number)
    core.mmu.dtb.size = Core._dtlb_entries
    if hasattr(objects, "IQUnit"):  # from 25.1, which accepts core.fuPool and ignores it
        pool = make_pool(core.instQueues[0].fuPool)
        core.instQueues = [objects.IQUnit(numEntries=Core._numIQEntries, fuPool=pool)]
    else:
        core.numIQEntries = Core._numIQEntries
        core.fuPool = make_pool(core.fuPool)
    predictor = getattr(objects, Core._branchPred)()
    if hasattr(objects, "ConditionalPredictor"):  # from 25.1
        predictor = objects.BranchPredictor(conditionalBranchPred=predictor)
    predictor.instShiftAmt = 0  # the address bits that are zero in every instruction
    core.branchPred = predictor
    return core


def make_processor(cores=Machine.cores):
    if buildEnv.get("PROTOCOL") == "":  # 24.0 without Ruby wants the name of a protocol all the same
        buildEnv["PROTOCOL"] = "MI_example"
    cpus = [make_core(number) for number in range(cores)]
    if cores > 1 and not Core.needsTSO:
        warn("several x86 cores need needsTSO, which slows stores; set it to compare with a one-core run")
        for cpu in cpus:
            cpu.needsTSO = True
    return BaseCPUProcessor(cores=[BaseCPUCore(cpu, ISA.X86) for cpu in cpus])


def make_bus(kind, **options):
    # gem5 aborts past these sanity limits, which large caches and many cores exceed.
    bus = kind(max_routing_table_size=2**20, max_outstanding_snoops=2**20, **options)
    bus.snoop_filter.max_capacity = "32GiB"
    return bus


class CacheHierarchy(AbstractClassicCacheHierarchy):
    """Private L1 and L2 caches and a shared L3."""

    def __init__(self):
        super().__init__()
        self.membus = make_bus(MemoryBus)
        self.membus.badaddr_responder = objects.BadAddr()
        self.membus.default = self.membus.badaddr_responder.pio

    def get_mem_side_port(self):
        return self.membus.mem_side_ports

    def get_cpu_side_port(self):
        return self.membus.cpu_side_ports

    def incorporate_cache(self, board):
        board.cache_line_size = Machine.cache_line_size
        board.connect_system_port(self.membus.cpu_side_ports)
        for _, port in board.get_mem_ports():
            self.membus.mem_side_ports = port

        cores = board.get_processor().get_cores()
        self.l1i = [L1ICache() for _ in cores]
        self.l1d = [L1DCache() for _ in cores]
        self.l2bus = [make_bus(L2Bus) for _ in cores]
        self.l2 = [L2Cache() for _ in cores]
        for core, l1i, l1d, bus, l2 in zip(cores, self.l1i, self.l1d, self.l2bus, self.l2):
            core.connect_icache(l1i.cpu_side)
            core.connect_dcache(l1d.cpu_side)
            core.connect_walker_ports(bus.cpu_side_ports, bus.cpu_side_ports)
            core.connect_interrupt(self.membus.mem_side_ports, self.membus.cpu_side_ports)
            l1i.mem_side = bus.cpu_side_ports
            l1d.mem_side = bus.cpu_side_ports
            l2.cpu_side = bus.mem_side_ports

        # An L3 and its bus are described for one core, and grow with the cores that share them.
        sharers = min(len(cores), getattr(Machine, "cores_per_l3", len(cores)))
        groups = range(0, len(cores), sharers)
        self.l3bus = [make_bus(L3Bus, width=int(L3Bus.width) * sharers) for _ in groups]
        self.l3 = [L3Cache(mshrs=int(L3Cache.mshrs) * sharers) for _ in groups]
        for number, l2 in enumerate(self.l2):
            l2.mem_side = self.l3bus[number // sharers].cpu_side_ports
        for bus, l3 in zip(self.l3bus, self.l3):
            l3.cpu_side = bus.mem_side_ports
            l3.mem_side = self.membus.cpu_side_ports

        if board.has_coherent_io():  # a full system's devices reach memory through a small cache
            self.iocache = L1DCache(size="4KiB", assoc=4, addr_ranges=board.mem_ranges)
            self.iocache.cpu_side = board.get_mem_side_coherent_io_port()
            self.iocache.mem_side = self.membus.cpu_side_ports


def make_cache_hierarchy():
    return CacheHierarchy()


class Memory(SingleChannelSimpleMemory):
    def incorporate_memory(self, board):
        per_core = toMemoryBandwidth(getattr(Dram, "bandwidth_per_core", Dram.bandwidth))
        drawn = per_core * board.get_processor().get_num_cores()
        # gem5 keeps whole picoseconds per byte, and warns if it has to round by itself.
        picoseconds = max(round(1e12 / min(drawn, toMemoryBandwidth(Dram.bandwidth))), 1)
        self.module.bandwidth = f"{1e12 / picoseconds:.0f}B/s"


def make_memory(size=Machine.memory_size):
    return Memory(latency=Dram.latency, latency_var=Dram.latency_var, bandwidth=Dram.bandwidth, size=size)


def parse_arguments():
    parser = argparse.ArgumentParser(
        usage="gem5.opt system.py [OPTIONS] BINARY [ARGS...]",
        description="Run a program on this system, and exit with its status.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--cores", type=int, default=Machine.cores, metavar="N", help="one for each thread of the program")
    add("--memory-size", default=Machine.memory_size, metavar="SIZE", help="simulated memory")
    add("--stdin", type=Path, metavar="FILE", help="the program's standard input, in place of gem5's")
    add("--stdout", type=Path, metavar="FILE", help="the program's standard output, apart from gem5's")
    add("--max-insts", type=int, metavar="N", help="stop when a core has run N instructions")
    add("--save-checkpoint", type=Path, metavar="DIR", help="save the state at --max-insts")
    add("--restore-checkpoint", type=Path, metavar="DIR", help="go on from a saved state")
    add("command", nargs=argparse.REMAINDER, help="the program and its arguments")
    args = parser.parse_args()

    if args.command[:1] == ["--"]:
        del args.command[0]
    if not args.command:
        parser.error("name a program to run")
    if not Path(args.command[0]).is_file():
        parser.error(f"no such program: {args.command[0]}")
    if args.stdin and (args.stdin.is_dir() or not os.access(args.stdin, os.R_OK)):
        parser.error(f"--stdin: cannot read {args.stdin}")
    if args.stdout and (args.stdout.is_dir() or not args.stdout.parent.is_dir()):
        parser.error(f"--stdout: cannot write {args.stdout}")
    if not 1 <= args.cores <= 256:
        parser.error("--cores must be from 1 to 256")
    if args.max_insts is not None and not 0 < args.max_insts < 2**63:
        parser.error("--max-insts must be a positive count")
    if args.save_checkpoint and not args.max_insts:
        parser.error("--save-checkpoint needs --max-insts, to say when")
    if args.restore_checkpoint and not (args.restore_checkpoint / "m5.cpt").is_file():
        parser.error(f"--restore-checkpoint: no checkpoint in {args.restore_checkpoint}")
    try:
        size = toMemorySize(args.memory_size)
    except ValueError:
        size = 0
    if size <= 0 or size % 2**20:
        parser.error(f"--memory-size must be whole MiB, such as 512MiB or 8GiB, not {args.memory_size}")
    return args


def main():
    args = parse_arguments()
    if args.stdin:
        os.dup2(os.open(args.stdin, os.O_RDONLY), 0)
    # gem5's checkpoints forget how much of the standard input has been read.
    input_is_file = os.path.isfile("/dev/stdin")
    if input_is_file and args.restore_checkpoint and (args.restore_checkpoint / "stdin-offset").is_file():
        os.lseek(0, int((args.restore_checkpoint / "stdin-offset").read_text()), os.SEEK_SET)

    board = SimpleBoard(
        clk_freq=Machine.clock,
        processor=make_processor(args.cores),
        memory=make_memory(args.memory_size),
        cache_hierarchy=make_cache_hierarchy(),
    )
    # Simulated memory may be larger than the host's, which pays only for the pages that are touched.
    board.mmap_using_noreserve = toMemorySize(args.memory_size) > 2**31
    board.set_se_binary_workload(
        BinaryResource(local_path=os.path.abspath(args.command[0])),
        arguments=args.command[1:],
        stdout_file=args.stdout and args.stdout.absolute(),
        checkpoint=args.restore_checkpoint,
    )
    simulator = Simulator(board=board, on_exit_event={ExitEvent.MAX_INSTS: lambda: True})
    if args.max_insts:
        simulator.schedule_max_insts(args.max_insts)
    simulator.run()

    ending = ExitEvent.translate_exit_status(simulator.get_last_exit_event_cause())
    if ending == ExitEvent.MAX_INSTS:
        print(f"stopped after {args.max_insts} instructions", file=sys.stderr)
        if args.save_checkpoint:
            simulator.save_checkpoint(args.save_checkpoint)
            offset = os.lseek(0, 0, os.SEEK_CUR) if input_is_file else 0
            (args.save_checkpoint / "stdin-offset").write_text(str(offset))
        return 0
    if ending not in (ExitEvent.EXIT, ExitEvent.FAIL):
        print(f"the program did not finish: {simulator.get_last_exit_event_cause()}", file=sys.stderr)
        return 130 if ending == ExitEvent.USER_INTERRUPT else 1
    if args.save_checkpoint:
        print(f"no checkpoint: the program ended within {args.max_insts} instructions", file=sys.stderr)
        return simulator.get_last_exit_event_code() or 1
    return simulator.get_last_exit_event_code()


if __name__ == "__m5_main__":
    sys.exit(main())
