"""A shortcut for the usual result, which is a row's answer as it stands."""

from collections.abc import Sequence

from exarch.batch.overnight.routes.base import PlainLine, Routes
from exarch.batch.run.local import as_data
from exarch.batch.run.outcome import Outcome
from exarch.types.reply import StopReason
from exarch.types.schema import Schema
from exarch.types.usage import Usage

Answer = tuple[bytes, str, Outcome]
"""With its line and its row's id."""
_END = StopReason.end.value
_MOST_USAGES = 4096
_SHORT = 100
"""The most characters in an answer whose usage is remembered."""


class PlainResults:
    def __init__(self, routes: Routes, schema: Schema | None) -> None:
        self._routes, self._schema = routes, schema
        self._decoder, self._pricer = routes.link.decoder(), routes.link.pricer
        self._usages: dict[tuple[bytes, str | None, bool], Usage] = {}
        """Short answers have the same counts again and again."""

    def among(self, lines: Sequence[bytes]) -> tuple[list[Answer], list[bytes]]:
        """The answers, and the lines that need a decoder and a turn."""
        # Each step is taken for many lines in turn, which is a third quicker than each line through all the steps.
        others: list[bytes] = []
        answers = self._answers(self._parsed(lines, others), others)
        return _valid(self._schema, answers, others) if self._schema else answers, others

    def _parsed(self, lines: Sequence[bytes], others: list[bytes]) -> list[tuple[bytes, PlainLine]]:
        parsed, read = [], self._routes.read_plain
        for line in lines:
            try:
                parsed.append((line, read(line)))
            except ValueError, RecursionError:
                others.append(line)
        return parsed

    def _answers(self, parsed: list[tuple[bytes, PlainLine]], others: list[bytes]) -> list[Answer]:
        answers = []
        for line, plain in parsed:
            row_id, reply, request_id = plain.parts()
            try:
                text, reasoning = reply.texts()
                alike = (bytes(reply.usage), reply.model, bool(reasoning)) if len(text) <= _SHORT else None
                usage = self._usages.get(alike) if alike else None
                if usage is None and (tally := self._decoder.plain_tally(reply, text, reasoning)):
                    usage = self._pricer.usage(tally, batch=True)
                    if alike and usage.cost is not None and len(self._usages) < _MOST_USAGES:  # a price may yet arrive
                        self._usages[alike] = usage
            except ValueError, RecursionError:
                usage = None
            if usage is not None and text and not text.isspace():
                answers.append((line, row_id, Outcome(usage, text, None, _END, reply.model, reply.id, request_id)))
            else:
                others.append(line)
        return answers


def _valid(schema: Schema, answers: list[Answer], others: list[bytes]) -> list[Answer]:
    """With their values. A schema's own validator or serializer may raise anything."""
    valid, values = [], []
    for answer in answers:
        try:
            values.append(schema.parse(answer[2].text or ""))
            valid.append(answer)
        except Exception:
            others.append(answer[0])
    try:
        for (_, _, outcome), value in zip(valid, as_data(values), strict=True):
            outcome.value = value
    except Exception:
        others += (line for line, _, _ in valid)
        return []
    return valid
