"""`exarch batch`."""

import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from exarch.cli import batch_report, output
from exarch.cli.selecting import Selected, bureau, selecting
from exarch.errors import ExarchError

if TYPE_CHECKING:
    from exarch.batch.inputs.plan import Plan
    from exarch.provider import Provider

_FORMATS = ("csv", "tsv", "jsonl", "xlsx", "parquet", "lines")
_COUNT, _ABOVE_ZERO = click.IntRange(1), click.FloatRange(0, min_open=True)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_OF_THE_ROWS = ("limit", "skip_rows", "attach", "role_column", "examples", "samples", "sample", "seed", "logprobs")
_OF_THE_RUN = ("restart", "max_cost", "max_total_tokens", "concurrency", "executor", "overnight", "cancel_overnight")


@click.command()
@click.argument("source", metavar="INPUT", default="-", type=click.Path(allow_dash=True, path_type=Path))
@click.option("-t", "--template", metavar="TEXT", help="The prompt, with {column} fields. A plain line is {text}.")
@click.option("--template-file", type=_FILE, help="Or a file of it.")
@click.option("-o", "--out", type=click.Path(path_type=Path), help="The JSONL file to write, and to resume from.")
@click.option("--export", type=click.Path(path_type=Path), help="Write the rows and answers as xlsx, CSV or Parquet.")
@click.option("-s", "--system", metavar="TEXT", help="The system prompt.")
@click.option("--system-file", type=_FILE, help="Or a file of it.")
@click.option("--schema", metavar="FILE|JSON", help="A JSON Schema that each answer must match.")
@click.option("--examples", type=_FILE, help="Rows with their answers, which go before each row.")
@click.option("--options", metavar="JSON", help='Further OpenAI-style parameters, such as {"seed": 1}.')
@click.option("--samples", type=_COUNT, metavar="N", help="Get N answers for each row.")
@click.option("--logprobs", type=click.IntRange(0), metavar="N", help="Labels' probabilities, from the top N tokens.")
@click.option("--attach", multiple=True, metavar="COLUMN", help="A column of files to attach.")
@click.option("--role-column", metavar="COLUMN", help="A column that names each row's --role.")
@click.option("--dry-run", is_flag=True, help="Show the first prompts and the input's cost, and send nothing.")
@click.option("--sample", type=_COUNT, metavar="N", help="A pilot: run N random rows, and project the cost of all.")
@click.option("--seed", type=click.IntRange(0), metavar="N", help="Which rows --sample picks. [0]")
@click.option("--limit", type=_COUNT, metavar="N", help="Run only the first N rows.")
@click.option("--overnight", is_flag=True, help="Use the vendor's Batch API: half the price, within a day.")
@click.option("--cancel", "cancel_overnight", is_flag=True, help="Stop an overnight job, and keep what was paid for.")
@click.option("--no-wait", is_flag=True, help="Exit 3 instead of waiting for overnight rows, or for a far-off reset.")
@click.option("-j", "--concurrency", type=_COUNT, metavar="N", help="The most requests at once. [8]")
@click.option("--max-cost", type=_ABOVE_ZERO, metavar="USD", help="A cap on the whole job, over all of its runs.")
@click.option("--max-total-tokens", type=_COUNT, metavar="N", help="The same in tokens, for unpriced models.")
@click.option("--restart", is_flag=True, help="Put the results in --out away, and start again.")
@click.option("--dask", "executor", metavar="ADDRESS", help="Make the calls on the workers of this Dask scheduler.")
@click.option("--format", "kind", type=click.Choice(_FORMATS), help="The input's format, if it is not evident.")
@click.option("--encoding", metavar="NAME", help="The input's encoding, if it is not evident.")
@click.option("--sheet", metavar="NAME", help="The worksheet to read.")
@click.option("--header-line", type=_COUNT, metavar="N", help="The line of a table's header.")
@click.option("--skip-rows", type=click.IntRange(0), metavar="N", help="Skip N rows below the header.")
@click.option("--json", "as_json", is_flag=True, help="Print a summary as JSON.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
@selecting
def batch(selected: Selected, source: Path, out: Path | None, dry_run: bool, as_json: bool, **flags: Any) -> int:
    """Run a prompt over the rows of a file.

    INPUT is CSV, TSV, JSONL, xlsx, Parquet or plain lines, from a file or stdin. Run the same command again to resume:
    finished rows are not sent again, and failed ones are. Without --out, results are printed in input order.
    """
    from exarch.batch.running import run_plan

    out = None if str(out) == "-" else out
    if as_json and not (out or dry_run):
        raise click.UsageError("--json prints a summary where the results would go. Give --out FILE as well.")
    _check_paths(source, out, flags["export"])
    plan = _plan(source, selected, flags)
    if dry_run:
        batch_report.preview(plan, _priced_providers(selected), as_json)
        return 0
    providers: dict[str | None, Provider] = dict(selected.roles().items())
    if None in plan.roles or not providers:
        providers[None] = selected.provider()
    _interrupt_on("SIGTERM", "SIGHUP")
    passed = {name: flags[name] for name in _OF_THE_RUN if flags[name]}
    if out is None:
        passed["on_line"] = batch_report.print_line
    try:
        run = run_plan(plan, providers, out=out, wait=not flags["no_wait"], progress=not flags["quiet"], **passed)
    except (ExarchError, KeyboardInterrupt) as error:
        if partial := getattr(error, "run", None):
            batch_report.summary(partial, out, as_json)
            if partial.stopped == "fault" and partial.reason != str(error):
                output.tell(f"The run stopped early. {partial.reason}")
        raise
    batch_report.summary(run, out, as_json)
    if flags["export"]:
        run.export(flags["export"])
    return output.STOPPED if run.stopped else output.FAILED if run.failed else 0


def _check_paths(source: Path, out: Path | None, export: Path | None) -> None:
    from exarch.batch.store.journal import checked_out

    if out and out.exists() and source.exists() and out.samefile(source):
        raise click.UsageError("--out is the input. Name another file for the results.")
    if out:
        checked_out(out)
    if export:
        from exarch.batch.outputs.export import checked_export

        checked_export(export, source)


def _interrupt_on(*names: str) -> None:
    for number in (getattr(signal, name) for name in names if hasattr(signal, name)):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)


def _plan(source: Path, selected: Selected, flags: dict[str, Any]) -> Plan:
    from exarch._util import jsonio
    from exarch.batch.inputs.files import InputFile
    from exarch.batch.inputs.planning import plan_rows
    from exarch.cli.schemas import load_schema

    template, system, piped = _text("template", flags), _text("system", flags), str(source) == "-"
    if piped and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("Name a file of rows, or pipe them in.")
    reading = (flags[name] for name in ("kind", "encoding", "sheet", "header_line"))
    return plan_rows(
        InputFile(sys.stdin.buffer if piped else source, *reading),
        template,
        system=system,
        schema=None if flags["schema"] is None else load_schema(flags["schema"]),
        options=flags["options"] and jsonio.decode_or_text(flags["options"]),
        roles=[binding.partition("=")[0].strip() for binding in selected.role],
        **{name: flags[name] for name in _OF_THE_ROWS},
    )


def _text(name: str, flags: dict[str, Any]) -> str | None:
    """From `--NAME` or `--NAME-file`."""
    from exarch.batch.inputs.text import TextFile

    text: str | None = flags[name]
    if (path := flags[f"{name}_file"]) is None:
        if text and os.path.isfile(os.path.expanduser(text.strip())):
            raise click.UsageError(f"--{name} takes text, and {text} is a file. Pass it with --{name}-file.")
        return text
    if text is not None:
        raise click.UsageError(f"Give --{name} or --{name}-file, not both.")
    if not path.is_file():
        raise click.UsageError(f"--{name}-file takes a plain file. Pass other text with --{name}.")
    return "".join(TextFile(path, str(path), None)).rstrip("\n")


def _priced_providers(selected: Selected) -> dict[str | None, Provider]:
    """A dry run works with no account, asks nobody to pick one, and starts no local model."""
    from exarch.selection.project_default import remembered

    try:
        providers: dict[str | None, Provider] = dict(selected.roles().items())
        if selected.model or remembered(bureau().holdings.app):
            choice = bureau().check(selected.model, account=selected.account, via=selected.via)
            providers |= {} if choice.account == "embedded" else {None: selected.provider()}
    except ExarchError as error:
        output.tell(f"The price is not known. {error}")
        return {}
    return providers
