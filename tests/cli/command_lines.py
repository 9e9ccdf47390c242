"""Finds calib's commands in lines of shell, and parses them without running them."""

import shlex
from itertools import groupby

import click

from calib.cli import COMMANDS, main


def command_named(name):
    return main.get_command(click.Context(main), name)


def every_command():
    return {name: command_named(name) for name in COMMANDS}


def options_of(command):
    """By every spelling."""
    return {flag: each for each in command.params if isinstance(each, click.Option) for flag in each.opts}


def calib_calls(line):
    """The words after each `calib` that starts a command."""
    line = line.strip().removeprefix("$ ")
    if "calib " not in line:
        return []
    words = shlex.shlex(line, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    parts = (list(part) for _, part in groupby(words, lambda word: word in ("&&", "|", ";", ">", "<")))
    return [part[1:] for part in parts if part[0] == "calib" and part[1:]]


def parse(words):
    """Raises click's UsageError."""
    name, *rest = words
    if (command := command_named(name)) is None:
        raise click.UsageError(f"there is no command {name}")
    command.make_context(
        name, [word for word in rest if word != "--help"], resilient_parsing="--help" in rest
    )
