"""Finds private words in what calib wrote."""

import gzip
import os

TELLTALE = "TELLTALE folder"  # a path with a space is the harder one to take out


def leaks(folder, *words):
    """Each file under `folder` that holds one of `words`, in its name or its bytes, with that word."""
    files = [path for path in folder.rglob("*") if path.is_file() and ".cache" not in path.parts]
    assert files
    node = os.uname().nodename
    words = ("TELLTALE", *map(str, words), *[node] * (len(node) > 9))
    found = []
    for path in files:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        data += bytes(path.relative_to(folder))
        found += [(str(path.relative_to(folder)), word) for word in words if word.encode() in data]
    return found
