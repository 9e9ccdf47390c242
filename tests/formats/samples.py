"""The stored samples, and how to tell what a reader or a writer has lost of one."""

import json
import tarfile
from pathlib import Path

from click.testing import CliRunner

from calib.cli import main

SAMPLES = Path(__file__).with_name("format1")


def stored(name):
    return json.loads((SAMPLES / name).read_bytes())


def files_in(archive):
    with tarfile.open(SAMPLES / archive) as opened:
        return {each.name: opened.extractfile(each).read() for each in opened if each.isfile()}


def unpack(archive, folder):
    for name, data in files_in(archive).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def run_calib(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def leaves(value, path=()):
    if not isinstance(value, dict | list | tuple):
        yield path, value
        return
    for key, held in value.items() if isinstance(value, dict) else enumerate(value):
        yield from leaves(held, (*path, key))


def lost(document, again):
    """The paths whose values `again` lacks. It may hold more."""
    kept = dict(leaves(again))
    return [path for path, value in leaves(document) if path not in kept or kept[path] != value]


def shape(document):
    """Each path with its type, whatever the values and the lengths of lists."""
    return {
        (*(key for key in path if isinstance(key, str)), float if type(value) is int else type(value))
        for path, value in leaves(document)
        if value is not None
    }
