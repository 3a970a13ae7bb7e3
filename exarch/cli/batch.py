"""`exarch batch`."""

from __future__ import annotations

import json
import signal
import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from exarch._util.text import one_line
from exarch.cli import output
from exarch.cli.selecting import Selected, selecting
from exarch.errors import ExarchError

if TYPE_CHECKING:
    from exarch.batch.inputs.plan import Plan
    from exarch.batch.outputs.run import Run
    from exarch.types.completer import Completer

_PREVIEWED_ROWS, _LISTED_FAILURES = 3, 5
_FORMATS = ("csv", "tsv", "jsonl", "xlsx", "lines")
_ABOVE_ZERO = click.FloatRange(0, min_open=True)


@click.command()
@click.argument("source", metavar="INPUT", default="-", type=click.Path(allow_dash=True, path_type=Path))
@click.option("-t", "--template", metavar="TEXT", help="The prompt, with {column} fields. A plain line is {text}.")
@click.option("--template-file", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Or a file of it.")
@click.option("-o", "--out", type=click.Path(path_type=Path), help="The JSONL file to write, and to resume from.")
@click.option("-s", "--system", metavar="TEXT", help="The system prompt.")
@click.option("--schema", metavar="FILE|JSON", help="A JSON Schema that each answer must match.")
@click.option("--attach", multiple=True, metavar="COLUMN", help="A column of files to attach.")
@click.option("--role-column", metavar="COLUMN", help="A column that names each row's --role.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Run only the first N rows.")
@click.option("--dry-run", is_flag=True, help="Show the first prompts and the number of rows, and send nothing.")
@click.option("-j", "--concurrency", type=click.IntRange(1), metavar="N", help="The most requests at once. [8]")
@click.option("--max-cost", type=_ABOVE_ZERO, metavar="USD", help="A cap on the whole job, over all of its runs.")
@click.option(
    "--max-total-tokens", type=click.IntRange(1), metavar="N", help="The same in tokens, for unpriced models."
)
@click.option("--no-wait", is_flag=True, help="Exit 3 at a limit that resets much later, instead of pausing.")
@click.option("--restart", is_flag=True, help="Put the results in --out away, and start again.")
@click.option("--dask", metavar="ADDRESS", help="Make the calls on the workers of this Dask scheduler.")
@click.option("--format", "kind", type=click.Choice(_FORMATS), help="The input's format, if it is not evident.")
@click.option("--encoding", metavar="NAME", help="The input's encoding, if not UTF-8, UTF-16 or Windows-1252.")
@click.option("--sheet", metavar="NAME", help="The worksheet to read.")
@click.option("--header-line", type=click.IntRange(1), metavar="N", help="The line of a table's header.")
@click.option("--json", "as_json", is_flag=True, help="Print a summary as JSON.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
@selecting
def batch(selected: Selected, source: Path, out: Path | None, dry_run: bool, as_json: bool, **flags: Any) -> int:
    """Run a prompt over the rows of a file.

    INPUT is CSV, TSV, JSONL, xlsx or plain lines, from a file or stdin. Run the same command again to resume: finished
    rows are not sent again, and failed ones are. Without --out, the results are printed when the run ends.
    """
    from exarch.batch.running import run_plan
    from exarch.batch.store.journal import checked_out

    out = None if str(out) == "-" else out
    if as_json and not (out or dry_run):
        raise click.UsageError("--json prints a summary where the results would go. Give --out FILE as well.")
    if out and out.exists() and source.exists() and out.samefile(source):
        raise click.UsageError("--out is the input. Name another file for the results.")
    if out:
        checked_out(out)
    plan = _plan(source, selected, flags)
    if dry_run:
        _preview(plan, as_json)
        return 0
    completers: dict[str | None, Completer] = dict(selected.roles().items())
    if None in plan.roles or not completers:
        completers[None] = selected.provider()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    passed = {name: flags[name] for name in ("restart", "max_cost", "max_total_tokens", "concurrency")}
    try:
        run = run_plan(
            plan, completers, out=out, wait=not flags["no_wait"], executor=flags["dask"], progress=not flags["quiet"],
            **passed,
        )  # fmt: skip
    except (ExarchError, KeyboardInterrupt) as error:
        if partial := getattr(error, "run", None):
            _report(partial, out, as_json)
            if partial.stopped == "fault" and partial.reason != str(error):
                output.tell(f"The run stopped early. {partial.reason}")
        raise
    _report(run, out, as_json)
    return output.STOPPED if run.stopped else output.FAILED if run.failed else 0


def _plan(source: Path, selected: Selected, flags: dict[str, Any]) -> Plan:
    from exarch.batch.inputs.files import InputFile
    from exarch.batch.inputs.text import TextFile
    from exarch.batch.mapping import plan_rows
    from exarch.cli.schemas import load_schema

    template, piped = flags["template"], str(source) == "-"
    if path := flags["template_file"]:
        if template is not None:
            raise click.UsageError("Give --template or --template-file, not both.")
        if not path.is_file():
            raise click.UsageError("--template-file takes a plain file. Pass other text with --template.")
        template = "".join(TextFile(path, str(path), None)).rstrip("\n")
    if piped and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("Name a file of rows, or pipe them in.")
    reading = (flags[name] for name in ("kind", "encoding", "sheet", "header_line"))
    return plan_rows(
        InputFile(sys.stdin.buffer if piped else source, *reading),
        template,
        schema=None if flags["schema"] is None else load_schema(flags["schema"]),
        roles=[binding.partition("=")[0].strip() for binding in selected.role],
        **{name: flags[name] for name in ("system", "limit", "attach", "role_column")},
    )


def _preview(plan: Plan, as_json: bool) -> None:
    prompts: list[Any] = [plan.order(row) for row in range(min(len(plan), _PREVIEWED_ROWS))]
    if as_json:
        output.show_json({"rows": len(plan), "prompts": [prompt.text for prompt in prompts]})
        return
    if plan.system:
        output.show(f"--- system\n{plan.system}")
    for row, prompt in enumerate(prompts):
        notes = [f"as {prompt.role}"] * bool(prompt.role) + [f"with {file}" for file in prompt.attachments]
        output.show(f"--- {', '.join([f'row {row}', *notes])}\n{prompt.text}")
    output.show(f"--- {len(plan):,} row{'s' * (len(plan) != 1)}. Nothing was sent.")


def _report(run: Run, out: Path | None, as_json: bool) -> None:
    if out is None:
        for line in run.lines():
            output.show_json(json.loads(line))
    elif as_json:
        usage = run.usage
        counts = {"rows": len(run), "done": run.done, "failed": run.failed, "pending": run.pending}
        ending = {"stopped": run.stopped, "reason": run.reason or None, "out": out}
        output.show_json({**counts, **ending, "total_cost_usd": usage.cost, "usage": usage.to_json()})
    for failure in islice(run.each_failure(), 0 if run.stopped == "fault" else _LISTED_FAILURES):
        output.tell(f"Row {failure.row}: {one_line(failure.problem or '', 300)}")
    output.tell(run)
    if out and run.done < len(run):
        output.tell(f"The results so far are in {out}. Running this again sends only the other rows.")
