"""What SSH and Slurm share."""

import os
from contextlib import ExitStack
from threading import Event, Thread

import pytest

from calib.places.remote.shell import MOST_SESSIONS, SHORT_WAIT_S, Sessions
from calib.places.ssh.remote import SshPlace


def test_sessions_to_a_host_are_few_and_the_last_is_not_held_for_long():
    sessions, entered = Sessions(), Event()

    def one_more():
        with sessions.one():
            entered.set()

    with ExitStack() as held:
        for _ in range(MOST_SESSIONS):
            held.enter_context(sessions.one())
        (thread := Thread(target=one_more)).start()
        assert sessions.patience(30) == SHORT_WAIT_S and not entered.wait(0.05)
    thread.join(60)
    assert entered.is_set() and sessions.patience(30) == 30


@pytest.mark.parametrize(("capabilities", "arch"), [("9.0 9.0", "sm_90"), ("8.0 9.0", "")])
def test_a_host_tells_its_cards_architecture_only_if_all_are_alike(tmp_path, monkeypatch, capabilities, arch):
    """nvidia-smi is a stand-in, and the shell is this machine's."""
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\nprintf '%s\\n' {capabilities}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert SshPlace({}, "cuda").architecture() == arch
