"""Two real servers, each with its usual load generator, on this machine's loopback alone."""

import os
import resource
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

CLIENTS = 4
# Neither server runs as root.
AS_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.geteuid() == 0)


@dataclass(frozen=True)
class Server:
    """In `command` and `load`, {port} is a free port, and {data} a fresh copy of `data`."""

    command: list[str]
    load: list[str]
    stop: signal.Signals
    data: Path | None = None


def postgres(transactions: int, inputs: Path) -> Server:
    tools = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if not tools:
        raise FileNotFoundError("PostgreSQL")
    settings = ("listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "autovacuum=off")
    command = [f"{tools}/postgres", "-D", "{data}", "-p", "{port}", *(f"--{each}" for each in settings)]
    bench = [f"{tools}/pgbench", "-h", "127.0.0.1", "-p", "{port}", "-U", "bench"]
    data = inputs / "postgres"
    if not data.exists():
        with _folder(None) as made:
            initdb = [*AS_USER, tools / "initdb", "-U", "bench", "--no-locale", "-N", made / "data"]
            subprocess.run(initdb, check=True, capture_output=True, cwd=made)
            filling = Server(command, [*bench, "-i", "-s", str(CLIENTS), "postgres"], signal.SIGINT)
            _serve(*_placed(filling, made), filling.stop, made, None, True)
            shutil.copytree(made / "data", data)
    load = [*bench, "-n", "--random-seed=1", f"-c{CLIENTS}", f"-t{transactions // CLIENTS}", "postgres"]
    # SIGQUIT ends it with no checkpoint, which would be work that the load did not ask for.
    return Server(command, load, signal.SIGQUIT, data)


def memcached(requests: int, _: Path) -> Server:
    for tool in ("memcached", "memcaslap"):
        if not shutil.which(tool):
            raise FileNotFoundError(tool)
    # It sets both of its limits on open files to 1024, which Valgrind allows only if that was the soft one.
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    command = ["memcached", "-l", "127.0.0.1", "-p", "{port}", "-t", str(CLIENTS), "-m", "256"]
    load = ["memcaslap", "-s", "127.0.0.1:{port}", "-T", "1", "-c", str(4 * CLIENTS), "-x", str(requests)]
    return Server(command, load, signal.SIGTERM)


@contextmanager
def prepared(server: Server) -> Iterator[tuple[list[str], list[str], int, Path]]:
    """The server's command and its load's, the port, and a folder that the server may write."""
    with _folder(server.data) as folder:
        yield *_placed(server, folder), folder


@contextmanager
def served(
    server: Server, before: list[str], environment: dict[str, str], is_loaded: bool
) -> Iterator[tuple[Path, float, float]]:
    """Starts it after the words `before`, and stops it: its folder, and its user and system time."""
    with prepared(server) as (command, load, port, folder):
        yield _serve([*before, *command], load, port, server.stop, folder, environment, is_loaded)


@contextmanager
def _folder(data: Path | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        if data:
            shutil.copytree(data, f"{folder}/data")
        if AS_USER:
            subprocess.run(["chown", "-R", "65534:65534", folder], check=True)
        yield Path(folder)


def _placed(server: Server, folder: Path) -> tuple[list[str], list[str], int]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command, load = (
        [word.format(port=port, data=folder / "data") for word in words]
        for words in (server.command, server.load)
    )
    return command, load, port


def _serve(
    command: list[str],
    load: list[str],
    port: int,
    stop: signal.Signals,
    folder: Path,
    environment: dict[str, str] | None,
    is_loaded: bool,
) -> tuple[Path, float, float]:
    with (folder / "log").open("w") as log:
        server = subprocess.Popen([*AS_USER, *command], cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        while not _is_ready(port, folder):
            if server.poll() is not None:
                raise RuntimeError(f"the server ended: {(folder / 'log').read_text()}")
            time.sleep(0.1)
        time.sleep(1)  # for its helpers to start
        if is_loaded:
            subprocess.run(load, check=True, capture_output=True)
        time.sleep(1)  # and for those that served the load to end
    finally:
        if server.returncode is None:
            os.kill(server.pid, stop)
            used = os.wait4(server.pid, 0)[2]
            server.returncode = 0
    return folder, used.ru_utime, used.ru_stime


def _is_ready(port: int, folder: Path) -> bool:
    if (folder / "data").exists():  # PostgreSQL listens before it is ready, and forks for each caller
        return "ready to accept connections" in (folder / "log").read_text()
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", port)) == 0
