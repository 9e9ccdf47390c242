"""The arguments that several remote places take."""

from dataclasses import replace

from calib.core.signature import TEXT, TIME_LIMIT, Option

TEXTS = replace(TEXT, many=True)
# These become a command's own words, so they must not pass for its options.
_NAME = Option("text", "a string that does not start with '-'", r"[^-\s].*")
_RUNTIMES = ("apptainer", "singularity", "podman", "docker")

EVERYWHERE = {
    "compiler": _NAME,
    "flags": TEXTS,
    "modules": replace(_NAME, many=True),
    "setup": TEXTS,
    "container": _NAME,
    "runtime": Option("text", f"one of {', '.join(_RUNTIMES)}", "|".join(_RUNTIMES), needs="container"),
    "time_limit": TIME_LIMIT,
    "price": Option("number", "the dollars that an hour costs, as a plain number"),
    "watts": Option("number", "the power that it draws, as a plain number"),
}
OVER_SSH = {
    # OpenSSH puts the name into a ProxyCommand's shell as it is.
    "host": Option("text", "a name, user@name or ssh://user@name:port", r"[\w\[][\w.@:/%\[\]+-]*"),
    "config": Option("file", "a string", needs="host"),
    "folder": TEXT,
}
