"""A real sshd and a real one-node Slurm, on loopback, with all of their files in one folder."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

SLURM_PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch")


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(holds, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := holds()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


def listens(port, address="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((address, port)) == 0


@contextmanager
def daemon(command, log, **more):
    with log.open("w") as output:
        started = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **more)
    try:
        yield started
    finally:
        started.terminate()
        with suppress(subprocess.TimeoutExpired):
            started.wait(5)
        started.kill()


@contextmanager
def sshd(folder, environment=""):
    """Gives a client's configuration, of the hosts `node`, `inner` behind it, and an unknown `stranger`."""
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    port, home = free_port(), folder / "home"
    home.mkdir()
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        f"PidFile none\nStrictModes no\nUsePAM no\nUseDNS no\n"
        f"SetEnv HOME={home} {environment}\n"
    )
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"Host inner\n  ProxyJump node\nHost stranger\n  UserKnownHostsFile /dev/null\n"
        f"Host *\n  HostName 127.0.0.1\n  Port {port}\n  IdentityFile {folder}/user\n"
        "  IdentitiesOnly yes\n  IdentityAgent none\n"
        f"  UserKnownHostsFile {folder}/known_hosts\n  KexAlgorithms curve25519-sha256\n"
    )
    with daemon([program("sshd"), "-D", "-e", "-f", folder / "sshd_config"], folder / "sshd.log"):
        wait_until(lambda: listens(port), "sshd")
        yield folder / "config"


SLURM_CONF = """
ClusterName=test
SlurmctldHost=localhost({address})
SlurmctldPort={controller}
SlurmdPort={node}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
KillWait=2
ReturnToService=2
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=requeue
NodeName=n1 NodeHostname=localhost NodeAddr={address} CPUs=1 RealMemory=1000 Features=fast,quiet
PartitionName=main Nodes=n1 Default=YES PriorityTier=1
PartitionName=harsh Nodes=n1 PriorityTier=1 PreemptMode=cancel
PartitionName=urgent Nodes=n1 PriorityTier=9 PreemptMode=off
"""


def own_loopback():
    """Slurm's daemons bind to what this machine's name stands for. Empty unless that is loopback."""
    found = subprocess.run(
        ["getent", "-s", "files", "ahostsv4", socket.gethostname()], capture_output=True, text=True
    )
    return found.stdout.split()[0] if found.stdout.startswith("127.") else ""


@contextmanager
def slurm(folder, address):
    """Gives the path for SLURM_CONF. Without that, Slurm's commands would look for a cluster in the DNS."""
    conf, key, ports = (
        folder / "slurm.conf",
        folder / "munge.key",
        {"controller": free_port(), "node": free_port()},
    )
    conf.write_text(SLURM_CONF.format(folder=folder, user=getpass.getuser(), address=address, **ports))
    key.write_bytes(os.urandom(128))
    key.chmod(0o600)
    for name in ("state", "spool"):
        (folder / name).mkdir()
    own = {**os.environ, "SLURM_CONF": str(conf)}
    files = [f"--{name}={folder}/munge.{name}" for name in ("socket", "pid-file", "seed-file")]

    def asked(*command):
        return subprocess.run(command, env=own, capture_output=True, text=True).stdout.strip()

    with ExitStack() as stack:
        stack.enter_context(
            daemon([program("munged"), "-F", "-f", f"--key-file={key}", *files], folder / "munged.log")
        )
        wait_until((folder / "munge.socket").exists, "munged")
        stack.enter_context(daemon([program("slurmctld"), "-D", "-i"], folder / "slurmctld.log", env=own))
        wait_until(lambda: listens(ports["controller"], address), "slurmctld")
        stack.enter_context(daemon([program("slurmd"), "-D", "-N", "n1"], folder / "slurmd.log", env=own))
        wait_until(lambda: asked("sinfo", "-h", "-p", "main", "-o", "%T") == "idle", "the node")
        yield conf
        asked("scancel", f"--user={getpass.getuser()}")
        wait_until(lambda: not asked("squeue", "-h"), "the jobs to end")
