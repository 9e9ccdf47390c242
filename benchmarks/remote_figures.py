"""What an SSH target costs beyond its own run, and how a build scales with its number of AWS targets.

    python -m benchmarks.remote_figures [--only ssh|aws] [--targets N...]

It starts the tests' sshd and moto on loopback. In place of the instances, one real run is sealed again
under each target's name, so the AWS targets' results are copies and not measurements.
"""

import argparse
import io
import os
import re
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

from benchmarks.timed import Timed, timed_calib
from calib.backends.cpu.host import host_arch
from calib.places.recorded.checksum import cksum
from tests.places.remote import cloud, servers

SMALL = """
measure mul_i64_latency: cycles { method latency(op = mul_i64) optional }
measure peak_fp64_flops_all_cores: GFLOP/s { method flops(type = fp64, cores = all) optional }
measure dram_bandwidth_all_cores: GB/s { method bandwidth(footprint = 256 MiB, cores = all) optional }
measure core_count { method reported(fact = core_count) }
"""
INSTANCE = {"x86_64": "c6i.large", "aarch64": "c7g.large"}[host_arch()]
REGIONS = ("us-east-1", "eu-west-1")


def calib(folder: Path, *words: str) -> Timed:
    with (folder / "said.txt").open("w") as file:
        run = timed_calib(*words, cwd=folder, stdout=file, stderr=file)
    said = (folder / "said.txt").read_text()
    if run.status not in (0, 1) or "was not built" in said:
        sys.exit(said[-2000:])
    return run


def ssh_overhead(scratch: Path, config: Path, title: str, measures: str, repeats: int) -> None:
    """The far side's own time is that of its make."""
    beyond, own, clocked = [], [], scratch / "bin/make"
    clocked.parent.mkdir(exist_ok=True)
    clocked.write_text(
        f'#!/bin/sh\ntouch {scratch}/began\nPATH=${{PATH#*:}} make "$@" && touch {scratch}/ended\n'
    )
    clocked.chmod(0o755)
    (scratch / "spec.cal").write_text(
        f'target t = cpu() on ssh(host = "node", config = "{config}")\n{measures}'
    )
    for _ in range(repeats):
        whole = calib(scratch, "build", "spec.cal", "--force").seconds
        beyond.append(whole - ((scratch / "ended").stat().st_mtime - (scratch / "began").stat().st_mtime))
        own.append(calib(scratch, "build", "spec.cal").seconds)
    print(
        f"ssh, {title}: {median(beyond):.1f} s beyond the far side's make; "
        f"a rebuild, which packs and concludes with no link, takes {median(own):.1f} s",
        flush=True,
    )


def one_real_run(scratch: Path) -> dict[str, bytes]:
    (scratch / "spec.cal").write_text(f"target t = cpu(arch = {host_arch()})\n{SMALL}")
    calib(scratch, "pack", "spec.cal", "--out", "pack")
    subprocess.run(["make", "-j2", "run"], cwd=scratch / "pack", check=True, capture_output=True)
    return {path.name: path.read_bytes() for path in (scratch / "pack/raw/t").iterdir()}


def answer(launch: dict[str, str], run: dict[str, bytes]) -> None:
    pack_address, results_address = re.findall(r"http://[^' ]+", launch["script"])
    with urlopen(pack_address) as got, tarfile.open(fileobj=io.BytesIO(got.read())) as pack:
        manifest = pack.extractfile("pack.json").read()
        name = next(each.split("/")[1] for each in pack.getnames() if each.startswith("targets/"))
    files = {path: data for path, data in run.items() if path != "pack-checksums.txt"}
    sealed = f"target {name}\nmanifest {cksum(manifest)}".encode()
    files["pack-run.txt"] = re.sub(rb"target t\nmanifest .*", sealed, files["pack-run.txt"])
    sums = "".join(f"{cksum(data)} ./{path}\n" for path, data in files.items()).encode()
    files["pack-checksums.txt"] = sums + f"end {cksum(sums)}\n".encode()
    files = {f"raw/{name}/{path}": data for path, data in files.items()}
    made = io.BytesIO()
    with tarfile.open(fileobj=made, mode="w:gz", compresslevel=1) as results:
        for path, data in {**files, "raw/pack.json": manifest, "status.txt": b"0"}.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(data)
            results.addfile(entry, io.BytesIO(data))
    urlopen(
        Request(results_address, made.getvalue(), {"Content-Type": "application/gzip"}, method="PUT")
    ).close()


def aws_scaling(scratch: Path, counts: list[int]) -> None:
    run = one_real_run(scratch)
    with cloud.serving() as (front, variables), ThreadPoolExecutor(1) as instances:
        os.environ.update(variables)
        front.on_launch = lambda launch: instances.submit(answer, launch, run)
        for warming, count in [
            (True, 2),
            *((False, each) for each in counts),
        ]:  # moto loads its tables at first
            places = (f'aws(instance = "{INSTANCE}", region = "{REGIONS[n % 2]}")' for n in range(count))
            targets = "".join(f"target t{n} = cpu() on {place}\n" for n, place in enumerate(places))
            (scratch / "spec.cal").write_text(targets + SMALL)
            front.calls.clear()
            flags = ("--out", f"out{count}{warming}", "--jobs", str(count), "--yes", "--budget", "1000")
            took = calib(scratch, "build", "spec.cal", *flags)
            if not warming:
                print(
                    f"aws, {count} targets: {took.seconds:.1f} s, "
                    f"of which calib computed for {took.cpu_seconds:.1f}; "
                    f"{took.megabytes:.0f} MB; {sum(front.calls.values())} requests"
                )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=("ssh", "aws"))
    parser.add_argument("--targets", type=int, nargs="+", default=[50, 100, 200], metavar="N")
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="calib-") as scratch:
        if arguments.only != "aws":
            with servers.sshd(Path(scratch), f"PATH={scratch}/bin:/usr/bin:/bin") as config:
                ssh_overhead(Path(scratch), config, "four measures", SMALL, 3)
                ssh_overhead(Path(scratch), config, "the whole cpu library", "use cpu", 1)
        if arguments.only != "ssh":
            aws_scaling(Path(scratch), arguments.targets)


if __name__ == "__main__":
    main()
