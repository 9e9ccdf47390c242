"""`calib adopt`."""

from pathlib import Path

import click

from calib.agent.adoption import add_to_table, entry_text
from calib.cli.examples import examples
from calib.pipeline.catalogue import read_spec
from calib.pipeline.saved_fills import entry_for, find_question


@click.command(
    "adopt",
    short_help="Turn an accepted fill into an entry of isa/.",
    epilog=examples("calib adopt calib.cal deposit_latency --as pdep_i64"),
)
@click.argument("spec_file", metavar="SPEC", type=click.Path(path_type=Path))
@click.argument("name")
@click.option(
    "--as", "op", metavar="OP", help="The entry's name.  [default: NAME, less _latency or _throughput]"
)
@click.option("--print", "only_print", is_flag=True, help="Print the entry, and change no file.")
def command(spec_file: Path, name: str, op: str | None, only_print: bool) -> None:
    """Turn the accepted fill of the measure NAME into an entry of isa/, for any spec to name with `op`."""
    spec = read_spec(spec_file)
    target, question = find_question(spec, name)
    entry, fill = entry_for(spec, target, question)
    op = op or question.name.removesuffix("_latency").removesuffix("_throughput")
    text = entry_text(op, entry, question.description, fill.author)
    if only_print:
        click.echo(text, nl=False)
    else:
        click.echo(f"added {op} to {add_to_table(op, entry.tables, text)}")
