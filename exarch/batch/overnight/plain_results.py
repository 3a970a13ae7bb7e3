"""A shortcut for the usual result, which is a row's answer as it stands."""

from collections.abc import Sequence

from exarch.batch.overnight.routes.base import Routes
from exarch.batch.run.local import as_data
from exarch.batch.run.outcome import Outcome
from exarch.types.reply import StopReason
from exarch.types.schema import Schema
from exarch.types.usage import Usage

_END = StopReason.end.value
_MOST_USAGES = 4096


class PlainResults:
    def __init__(self, routes: Routes, schema: Schema | None) -> None:
        self._routes, self._schema = routes, schema
        self._usages: dict[tuple[bytes, str | None, bool], Usage] = {}
        """Short answers have the same counts again and again."""

    def among(self, lines: Sequence[bytes]) -> tuple[list[tuple[str, Outcome]], list[bytes]]:
        """The rows' ids with their outcomes, and the lines that need a decoder and a turn."""
        parsed, priced, answers, others = [], [], [], []
        read, usages, schema = self._routes.read_plain, self._usages, self._schema
        # Each step is taken for many lines in turn, which is a third quicker than each line through all the steps.
        for line in lines:
            try:
                parsed.append((line, read(line).parts()))
            except ValueError, RecursionError:
                others.append(line)
        for line, (row_id, reply, request_id) in parsed:
            try:
                text, reasoning = reply.texts()
                if (usage := usages.get(key := (bytes(reply.usage), reply.model, bool(reasoning)))) is None:
                    usage = usages[key] = self._routes.link.plain_usage(reply)
                priced.append((line, row_id, Outcome(usage, text, None, _END, reply.model, reply.id, request_id)))
            except ValueError:
                others.append(line)
        for line, row_id, outcome in priced:
            try:
                if not (outcome.text and outcome.text.strip()):
                    raise ValueError("it is blank")
                outcome.value = schema and as_data(schema.parse(outcome.text))
                answers.append((row_id, outcome))
            except Exception:  # a schema's own validator may raise anything
                others.append(line)
        if len(usages) > _MOST_USAGES:
            usages.clear()
        return answers, others
