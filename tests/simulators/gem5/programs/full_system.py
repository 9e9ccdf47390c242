"""A user's full system, made of the parts of the system.py beside it. Arguments: KERNEL DISK."""

import sys

import system
from gem5.components.boards.x86_board import X86Board
from gem5.resources.resource import DiskImageResource, KernelResource
from gem5.simulate.simulator import Simulator

board = X86Board(
    clk_freq=system.Machine.clock,
    processor=system.make_processor(2),
    memory=system.make_memory("3GiB"),
    cache_hierarchy=system.make_cache_hierarchy(),
)
board.set_kernel_disk_workload(
    KernelResource(local_path=sys.argv[1]), DiskImageResource(local_path=sys.argv[2])
)
simulator = Simulator(board=board)
simulator.run(max_ticks=10**8)
print("ended by", simulator.get_last_exit_event_cause())
