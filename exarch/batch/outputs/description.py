"""`job.json`, which says how a job's results were made, and `input.jsonl`, which has what its lines cannot."""

import logging
import platform
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from exarch._util import jsonio
from exarch._util.files import replace_atomically
from exarch._util.version import VERSION as EXARCH_VERSION
from exarch.batch.inputs.plan import Plan
from exarch.batch.inputs.row import PLAIN
from exarch.batch.outputs.run import Run
from exarch.chat.tools import Function, Toolbox
from exarch.storage import NewerFormatError
from exarch.types.completer import Completer
from exarch.types.request import text_of
from exarch.types.schema import Schema

log = logging.getLogger("exarch")
VERSION = 1
JOB, INPUT = "job.json", "input.jsonl"


def read_description(folder: Path) -> dict[str, Any]:
    """Empty if there is none that can be read. No result depends on it."""
    try:
        found = jsonio.decode_or_text((folder / JOB).read_bytes())
    except OSError:
        return {}
    if not isinstance(version := jsonio.dig(found, "version"), int):
        return {}
    if version > VERSION:
        raise NewerFormatError(f"{folder / JOB} has format version {version}, from a newer exarch. Upgrade exarch.")
    return found if isinstance(found.get("runs"), list) else {}


class Description:
    """Make it once the job is locked, and `finish` it before the lock is freed."""

    def __init__(
        self, out: Path, folder: Path, plan: Plan, completers: Mapping[str | None, Completer], tools: Iterable[Function]
    ) -> None:
        self._out, self._folder, source = out, folder, plan.inputs
        settings = {role or "": _settings(completer) for role, completer in completers.items()}
        self._run: dict[str, Any] = {
            "started_at": _now(),
            **settings.pop("", {}),
            **({"roles": settings} if settings else {}),
            "input": source.path and source.path.name,
            "rows": len(plan) // plan.samples,
            "samples": plan.samples,
            "options": {name: value for name, value in (plan.shared.options or {}).items() if not _is_secret(name)},
            "versions": _versions(),
        }
        self._job: dict[str, Any] = {
            "version": VERSION,
            "model": self._run.get("model"),
            "template": plan.template,
            "system": plan.system,
            "schema": None if plan.schema is None else Schema.of(plan.schema).json,
            "examples": [{"role": turn["role"], "text": text_of(turn.get("content"))} for turn in plan.shared.examples],
            "tools": Toolbox(tools).offered,
            "logprobs": plan.shared.logprobs,
            "runs": [*read_description(folder).get("runs", ()), self._run],
        }
        self._is_plain = source.layouts == [PLAIN]
        heading = jsonio.encode({"version": VERSION, "layouts": source.layouts}) + b"\n"
        self._write(INPUT, chain([heading], source.saved()))
        self._write_job()

    def finish(self, run: Run) -> None:
        counts = {name: getattr(run, name) for name in ("done", "failed", "skipped", "pending", "stopped")}
        self._run |= {"ended_at": _now(), **counts, "served_models": run.served_models, "spent": run.spent.to_json()}
        runs = self._job["runs"]
        if not run.spent and len(runs) > 1 and _substance(runs[-2]) == _substance(self._run):
            runs.pop()  # so that a scheduled command does not add an entry each time
        self._write_job()
        if self._is_plain and not run.pending:  # the lines say it all
            (self._folder / INPUT).unlink(missing_ok=True)

    def _write_job(self) -> None:
        self._write(JOB, [to_json(from_json(jsonio.encode(self._job)), indent=2) + b"\n"])

    def _write(self, name: str, chunks: Iterable[bytes]) -> None:
        try:
            replace_atomically(self._folder / name, chunks, like=self._out, durable=False)
        except OSError as error:
            log.warning("Cannot write %s: %s.", self._folder / name, error.strerror or error)
            if name == INPUT:  # an older one would be taken for this input
                (self._folder / name).unlink(missing_ok=True)


def _settings(completer: Completer) -> dict[str, Any]:
    choice = completer.choice
    via = choice.via and list(choice.via)
    return {"account": choice.account, "model": choice.model, "via": via, "settings": asdict(completer.tuning)}


def _is_secret(option: str) -> bool:
    return "header" in option or option in ("api_key", "extra_query")


def _substance(run: Any) -> Any:
    return isinstance(run, dict) and run | dict.fromkeys(("started_at", "ended_at", "spent"))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@cache
def _versions() -> dict[str, str | None]:
    """litellm's is in the name of its metadata's folder. importlib.metadata would cost as much as fifty rows."""
    spec = find_spec("litellm")
    folders = Path(spec.origin).parents[1].glob("litellm-*.dist-info") if spec and spec.origin else ()
    litellm = next((folder.stem.partition("-")[2] for folder in folders), None)
    return {"exarch": EXARCH_VERSION, "litellm": litellm, "python": platform.python_version()}
