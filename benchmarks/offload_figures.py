"""What a patch gains, timed apart from calib and beside ISA-L, and what a long file costs.

    python -m benchmarks.offload_figures

It needs Debian's libisal-dev. The C files are synthetic.
"""

import json
import subprocess
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timed import Timed, timed_calib

ROOT = Path(__file__).resolve().parents[1]
HEAD = "#include <stddef.h>\n#include <stdint.h>\n"
LOOP = """
uint32_t checksum(uint32_t crc, const void *data, size_t size)
{
    const uint8_t *at = data;
    crc = ~crc;
    while (size--) {
        crc ^= *at++;
        %s
    }
    return ~crc;
}
"""
BITWISE = "for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (-(crc & 1) & 0x82F63B78);"
FILLER = """
uint32_t other{0}(const uint8_t *data, size_t size)
{{
    uint32_t hash = {0};
    for (size_t at = 0; at < size; at++) {{
        hash = (hash ^ data[at]) * {1}u;
        if (hash % 7 == 3)
            hash += hash >> {2};
    }}
    return hash;
}}
"""


def table_of(polynomial: int) -> str:
    entries = list(range(256))
    for _ in range(8):
        entries = [each >> 1 ^ polynomial * (each & 1) for each in entries]
    return f"static const uint32_t table[] = {{{', '.join(map(hex, entries))}}};\n"


def offload(folder: Path, text: str) -> tuple[Timed, list[dict]]:
    (folder / "code.c").write_text(text)
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    took = timed_calib("offload", "code.c", "--out", "out", cwd=folder, **quiet)
    if took.status:
        raise SystemExit("calib offload failed")
    return took, json.loads((folder / "out/offload.json").read_text())["findings"]


def race(folder: Path, name: str, text: str) -> None:
    took, (finding,) = offload(folder, text)
    steps = (
        "cc -O2 -Dchecksum=before -c code.c -o before.o && git apply out/offload.patch && "
        'cc -O2 -Dchecksum=after code.c before.o "$0" -lisal -o race && ./race'
    )
    printed = subprocess.check_output(["sh", "-c", steps, ROOT / "benchmarks/offload_race.c"], cwd=folder)
    rows = {int(size): [*map(float, rest)] for size, *rest in map(bytes.split, printed.splitlines())}
    print(f"{name}: {finding['reason']}; {took.seconds:.0f} s, {took.megabytes:.0f} MB")
    for size in (1 << 12, 1 << 16, 1 << 20):
        before, after, isal = rows[size]
        print(
            f"  {size >> 10} KiB: {size / after:.1f} GB/s, "
            f"{before / after:.0f} times before, {isal / after:.2f} of ISA-L"
        )
    worst = max(rows, key=lambda size: rows[size][1] - rows[size][0])
    slower = [size for size, (old, new, _) in rows.items() if new > max(1.05 * old, old + 2)]
    print(
        f"  slower by 5% and 2 ns: {len(slower)} of {len(rows)} sizes; "
        f"at worst {rows[worst][1] - rows[worst][0]:+.1f} ns, at {worst}"
    )


def long_file(folder: Path, name: str, text: str) -> None:
    while text.count("\n") < 5000:
        number = text.count("\n")
        text += FILLER.format(number, 2 * number + 1, 1 + number % 20)
    took, findings = offload(folder, text)
    statuses = dict(Counter(each["status"] for each in findings))
    timings = [
        timed[side] for each in findings for timed in each.get("timings", ()) for side in ("old", "new")
    ]
    stable = sum(each["ns"] is not None for each in timings)
    print(
        f"5,000 lines, {name}: {took.seconds:.0f} s, {took.megabytes:.0f} MB; "
        f"{statuses}; {stable} of {len(timings)} timings stable"
    )


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        race(folder, "bitwise CRC-32C", HEAD + LOOP % BITWISE)
        race(folder, "by a table", HEAD + table_of(0x82F63B78) + LOOP % "crc = crc >> 8 ^ table[crc & 255];")
        long_file(folder, "one match", HEAD + LOOP % BITWISE)
        long_file(folder, "twelve matches", (ROOT / "tests/offload/samples/matches.c").read_text())


if __name__ == "__main__":
    main()
