"""A user's board, made of the parts of the system.py beside it. Arguments: BINARY [ARGS...]."""

import sys

import m5
import system
from gem5.components.boards.simple_board import SimpleBoard
from gem5.resources.resource import BinaryResource
from gem5.simulate.simulator import Simulator

assert m5.objects.Root.getInstance() is None

board = SimpleBoard(
    clk_freq=system.Machine.clock,
    processor=system.make_processor(2),
    memory=system.make_memory("512MiB"),
    cache_hierarchy=system.make_cache_hierarchy(),
)
board.set_se_binary_workload(BinaryResource(local_path=sys.argv[1]), arguments=sys.argv[2:])
Simulator(board=board).run()
print("figure op_classes", len(m5.objects.OpClass.vals) - 1)
