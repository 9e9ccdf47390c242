"""Keeps the user's folders, names and settings out of the patch, the record and the report."""

import getpass
import os
import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from calib.core.privacy import WITHHELD, file_name, without_folders
from calib.offload.findings import Finding, Offload

SHORTEST_SECRET = 6  # a shorter value, such as `true` or `xterm`, is more likely a word of the compiler's


def patch_folder(files: Sequence[Path]) -> Path:
    """Where the patch is to be applied: here, unless every file's path from here would be private."""
    here = Path.cwd()
    if not all(is_far(each, here) for each in files):
        return here
    near = (each.parent for each in files if not is_far(each, files[0].parent))
    return Path(os.path.commonpath(list(near)))


def is_far(file: Path, folder: Path) -> bool:
    """Whether the path to it from the folder passes through the root, or names the user or their home."""
    shared, home = Path(os.path.commonpath([file, folder])), Path(os.environ.get("HOME", "/"))
    enters_home = file.is_relative_to(home) and not shared.is_relative_to(home)
    names_user = _user() in file.relative_to(shared).parts
    return shared != folder and (shared == shared.parent or enters_home or names_user)


def without_secrets(said: str) -> str:
    """A compiler's error, without folders, the user's and the host's names, and the environment's values."""
    values = (each for each in os.environ.values() if len(each) >= SHORTEST_SECRET)
    words = sorted({*values, _user(), socket.gethostname()} - {""}, key=len, reverse=True)
    return re.sub(rf"(?<!\w)({'|'.join(map(re.escape, words))})(?!\w)", WITHHELD, without_folders(said))


def shareable(offload: Offload) -> Offload:
    """A test's command and output may hold anything, so they are left out whole."""

    def finding(each: Finding) -> Finding:
        return replace(
            each,
            file=file_name(each.file),
            reason=without_folders(each.reason),
            tried=tuple(replace(tried, outcome=without_folders(tried.outcome)) for tried in each.tried),
            model=file_name(each.model),
            notes=tuple(map(without_folders, each.notes)),
        )

    return replace(
        offload,
        provenance={name: without_folders(text) for name, text in offload.provenance.items()},
        findings=tuple(map(finding, offload.findings)),
        openings=tuple(replace(each, file=file_name(each.file)) for each in offload.openings),
        unmatched=tuple(map(file_name, offload.unmatched)),
        tests=offload.tests and replace(offload.tests, command=WITHHELD, output=""),
        notes=tuple(map(without_folders, offload.notes)),
        compiler_output="",
    )


def _user() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return ""
