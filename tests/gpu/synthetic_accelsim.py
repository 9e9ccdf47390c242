"""A synthetic Accel-Sim: every instruction of a kernel takes five cycles. FAULT makes it misbehave."""

import os
import re
import sys
import time
from pathlib import Path

print(
    "Accel-Sim [build accelsim-synthetic]\n*** GPGPU-Sim Simulator Version 0.1  [build none] ***", flush=True
)
if "-trace" not in sys.argv:
    sys.exit("GPGPU-Sim ** ERROR: Unknown Option")
with Path(os.environ["RUNS"]).open("a") as runs:
    print(*sys.argv[1:], file=runs)
fault = os.environ.get("FAULT", "")
if fault == "silence":
    print("unsupported binary version: 86")
    sys.exit()
if fault == "deadlock":
    sys.exit("GPGPU-Sim uArch: ERROR ** deadlock detected")
if fault == "hang":
    time.sleep(60)
issued = 0
for name in re.findall(r"^kernel.*", Path("kernelslist.g").read_text(), re.MULTILINE):
    instructions = sum(map(int, re.findall(r"^insts = (\d+)", Path(name).read_text(), re.MULTILINE)))
    issued += min(instructions, 600) if fault == "cut" else instructions
    print(f"gpu_sim_cycle = {instructions**2 if fault == 'unsteady' else 5 * instructions}")
    print(f"Stall:0\tW0_Idle:7\tW32:{issued}\nsingle_issue_nums: WS0:{issued}")
