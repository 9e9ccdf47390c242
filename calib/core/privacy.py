"""What a file that is made to be shared may say of the user's folders and machines."""

import dataclasses
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar, cast

Record = TypeVar("Record")
WITHHELD = "(withheld)"
# They describe the machine, and lead to no account or host. A setting that is not named here stays out.
OF_THE_MACHINE = (
    *("name", "instance", "region", "zone", "spot", "image", "cards"),
    *("job", "exclusive", "gpus", "memory", "runtime", "price", "price_source", "watts"),
)
# The fields of a record that may quote a tool.
QUOTING = ("reason", "remedy", "notes", "fault", "author")

_CODE_FLAG = re.compile(r"-([OfgmW]|std=|arch|gencode|static|pthread|Xptxas|-target=|-use_fast)[\w=.,+-]*")
_NAME = r"""[^\s/\\'"`:;|*]+"""
# From the root or a home to the last slash. A folder's name may have a few spaces.
_FOLDERS = re.compile(
    rf"(?:(?<![\w./<%)-])|(?<=-[BIL]))(?:~[\w.-]*|\.\.)?/(?!proc/|sys/|dev/|etc/)"
    rf"(?:{_NAME}(?: (?![-~.]){_NAME}){{0,3}}/+)+"
)
_SIMULATORS_HOST = re.compile(r"(executing) on [^|\n]*?, pid")
_IN_ORIGIN = re.compile(r'(^kernel\(.*?\bfile = "|filled by the model )([^"`]*)')
_ENDPOINT = re.compile(r"(the endpoint[\w' ]*): .*", re.DOTALL)


def without_folders(text: str, *known: Path) -> str:
    """Cuts each path in a tool's message down to its file's name. A `known` folder may be relative."""
    for folder in sorted({*map(str, known), *_own_folders()} - {".", "/"}, key=len, reverse=True):
        text = re.sub(rf"(?<![\w./-]){re.escape(folder)}(?:/(?:{_NAME}/)*|(?![\w.-]))", "", text)
    return _FOLDERS.sub("", text)


def file_name(written: str) -> str:
    """Drops the folders of a path, unless it is below the spec and so the same for everyone."""
    return PurePosixPath(written).name if written.startswith(("/", "~", "..")) else written


def public_place(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Where a run was made, and with which tools."""
    place = {key: settings[key] for key in OF_THE_MACHINE if key in settings}
    place |= {
        key: PurePosixPath(str(settings[key])).name for key in ("compiler", "container") if key in settings
    }
    if modules := _texts(settings.get("modules")):
        place["modules"] = [*map(file_name, modules)]
    if flags := _texts(settings.get("flags")):
        place["flags"] = [
            " ".join(word if _CODE_FLAG.fullmatch(word) else WITHHELD for word in flag_words(each))
            for each in flags
        ]
    return place


def flag_words(flags: str) -> list[str]:
    try:
        return shlex.split(flags)
    except ValueError:  # a lone quote
        return flags.split()


def as_public(stored: Record) -> Record:
    """A stored record without the folders and hosts that an earlier version may have written."""
    return cast(Record, _cleaned(stored, ""))


def _cleaned(held: Any, field: str) -> Any:
    if isinstance(held, str):
        if field == "origin":  # elsewhere in it, a path is the user's own citation
            return _IN_ORIGIN.sub(lambda found: found[1] + file_name(found[2]), held)
        if field in (*QUOTING, "compiler"):
            return without_folders(_ENDPOINT.sub(r"\1", _SIMULATORS_HOST.sub(r"\1, pid", held)))
    elif dataclasses.is_dataclass(held) and not isinstance(held, type):
        names = (each.name for each in dataclasses.fields(held))
        return dataclasses.replace(held, **{name: _cleaned(getattr(held, name), name) for name in names})
    elif isinstance(held, Mapping):
        if field == "place":
            return public_place(held)
        return {key: _cleaned(each, key) for key, each in held.items()}
    elif isinstance(held, tuple):
        return tuple(_cleaned(each, field) for each in held)
    return held


def _texts(held: object) -> list[str]:
    return [*map(str, held)] if isinstance(held, list | tuple) else []


def _own_folders() -> list[str]:
    """The home and current folders, whose names may hold any character and so escape _FOLDERS."""
    folders = []
    for find in (Path.home, Path.cwd):
        with suppress(OSError, RuntimeError):
            folders.append(str(find()))
    return folders
