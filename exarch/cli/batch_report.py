"""What `exarch batch` prints."""

import json
import sys
from collections.abc import Mapping
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exarch._util.text import one_line
from exarch.cli import output

if TYPE_CHECKING:
    from exarch.batch.inputs.plan import Plan
    from exarch.batch.inputs.prompts import Prompt
    from exarch.batch.outputs.run import Run
    from exarch.provider import Provider

_PREVIEWED_ROWS, _LISTED_FAILURES = 3, 5


def preview(plan: Plan, providers: Mapping[str | None, Provider], as_json: bool) -> None:
    from exarch.batch.pilot.estimate import estimate_input
    from exarch.types.request import text_of

    sent = (index for index in plan.chosen or range(len(plan)) if not (index % plan.samples or plan.blank[index]))
    prompts: dict[int, Any] = {index // plan.samples: plan.order(index) for index in islice(sent, _PREVIEWED_ROWS)}
    rows, skipped = len(plan) // plan.samples, plan.blank.count(1) // plan.samples
    estimate = estimate_input(plan, providers)
    if as_json:
        texts = list(map(_text, prompts.values()))
        output.show_json({"rows": rows, "skipped": skipped, "prompts": texts, "input_estimate": asdict(estimate)})
        return
    if plan.system:
        output.show(f"--- system\n{plan.system}")
    for turn in plan.shared.examples[: 2 * _PREVIEWED_ROWS]:
        output.show(f"--- example, {turn['role']}\n{text_of(turn.get('content'))}")
    for row, prompt in prompts.items():
        files = [f"{len(file)} bytes" if isinstance(file, bytes) else file for file in prompt.attachments]
        notes = [f"as {prompt.role}"] * bool(prompt.role) + [f"with {file}" for file in files]
        output.show(f"--- {', '.join([f'row {row}', *notes])}\n{_text(prompt)}")
    output.show(f"--- {rows:,} row{'s' * (rows != 1)}{f', {skipped:,} skipped' * bool(skipped)}. Nothing was sent.")
    output.tell(estimate)


def _text(prompt: Prompt) -> str:
    from exarch.types.request import text_of

    turns = (f"{turn['role']}: {text_of(turn.get('content'))}" for turn in prompt.conversation or ())
    return "\n".join(turns) or prompt.text


def print_line(line: bytes) -> None:
    sys.stdout.write(line.decode() if line.isascii() else json.dumps(json.loads(line)) + "\n")
    sys.stdout.flush()


def summary(run: Run, out: Path | None, as_json: bool) -> None:
    if out and as_json:
        output.show_json(_summary_json(run, out))
    for failure in islice(run.each_failure(), 0 if run.stopped == "fault" else _LISTED_FAILURES):
        place = f" (line {failure.line})" if failure.line else ""
        output.tell(f"Row {failure.row}: {one_line(failure.problem or '', 300)}{place}")
    output.tell(run)
    for note in filter(None, (run.model_change, run.projection)):
        output.tell(note)
    if out and (run.failed or run.pending) and run.stopped != "waiting":
        again = "Running it without --sample" if run.projection else "Running the job again"
        output.tell(f"The results so far are in {out}. {again} sends only the other rows.")


def _summary_json(run: Run, out: Path) -> dict[str, Any]:
    return {
        "rows": len(run),
        **{name: getattr(run, name) for name in ("done", "failed", "skipped", "pending", "cut", "stopped")},
        "reason": run.reason or None,
        "out": out,
        "total_cost_usd": run.usage.cost,
        "usage": run.usage.to_json(),
        "this_run": run.spent.to_json(),
        "served_models": run.served_models,
        "projection": run.projection and asdict(run.projection),
    }
