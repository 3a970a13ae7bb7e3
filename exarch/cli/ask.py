"""`exarch ask`."""

import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, assert_never

import click

from exarch._util.text import printable
from exarch.cli import output
from exarch.cli.schemas import load_schema
from exarch.cli.selecting import Selected, selecting
from exarch.errors import ConfigError, ExarchError
from exarch.types.deltas import Delta, Retry, Say, Think

if TYPE_CHECKING:
    from exarch.chat.attachments import Part
    from exarch.provider import Provider
    from exarch.types.reply import Reply
    from exarch.types.usage import Usage


@click.command()
@click.argument("prompt", nargs=-1)
@click.option("-a", "--attach", multiple=True, type=Path, metavar="FILE", help="An image, PDF or text file.")
@click.option("-s", "--system", help="The system prompt.")
@click.option("--schema", metavar="FILE|JSON", help="A JSON Schema that the answer must match.")
@click.option("--search", is_flag=True, help="Let the model use its service's web search.")
@click.option("--record", type=Path, metavar="FILE", help="Keep the conversation here, and go on from what it holds.")
@click.option(
    "--overflow",
    type=click.Choice(["raise", "shed"]),
    default="raise",
    help="With shed, a record's oldest turns are not sent while they do not fit.",
)
@click.option("--as", "as_role", metavar="ROLE", help="Answer with the model that --role binds to this name.")
@click.option("--show-reasoning", is_flag=True, help="Stream the model's reasoning to stderr.")
@click.option("--json", "as_json", is_flag=True, help="Print one object, with the usage and cost.")
@selecting
def ask(
    prompt: tuple[str, ...],
    attach: tuple[Path, ...],
    system: str | None,
    schema: str | None,
    search: bool,
    record: Path | None,
    overflow: Literal["raise", "shed"],
    as_role: str | None,
    show_reasoning: bool,
    as_json: bool,
    selected: Selected,
) -> None:
    """Stream one reply. Piped input is added to the prompt."""
    wanted = None if schema is None else load_schema(schema)
    given: list[Part] = [" ".join(prompt).strip(), _piped(), *attach]
    if not (parts := [part for part in given if part]):
        raise click.UsageError("Give a prompt, as an argument or on stdin.")
    # An answer that must be checked first is not streamed, so a retry or a repair can replace it.
    printer = None if as_json or wanted else _Printer(show_reasoning)
    try:
        provider = _provider(selected, record, as_role)
        if record:
            chat = provider.chat(system, record=record, overflow=overflow)
            reply = chat.ask(*parts, schema=wanted, search=search, on_delta=printer)
        else:
            reply = provider.ask(*parts, system=system, schema=wanted, search=search, on_delta=printer)
    except ExarchError as error:
        if as_json:
            output.show_json(_described(error.reply, error.usage) | {"error": _failure(error)})
        elif printer is None and error.reply and error.reply.text:
            output.tell(error.reply.text)
        if printer:
            printer.end()
        if error.usage and not as_json:
            output.tell(error.usage)
        raise
    except KeyboardInterrupt:
        if printer:
            printer.end()
        raise
    if as_json:
        output.show_json(_described(reply, reply.usage))
        return
    if printer:
        printer.end()
    else:
        readable = json.dumps(reply.value, ensure_ascii=False)
        print(readable if readable == printable(readable) else json.dumps(reply.value))
    for source in dict.fromkeys(map(str, reply.citations)):
        output.tell(f"Source: {source}")
    if selected.fallback:
        output.tell(f"Answered by {reply.model or 'a model'} on {reply.account}.")
    output.tell(f"{reply.usage}{' · stopped at --max-tokens' if reply.cut_short else ''}")


def _piped() -> bytes:
    from exarch.chat.attachments import LARGEST_ATTACHMENT

    if sys.stdin is None or sys.stdin.isatty():
        return b""
    data = sys.stdin.buffer.read(LARGEST_ATTACHMENT + 1)
    return b"" if data.isspace() else data


def _provider(selected: Selected, record: Path | None, as_role: str | None) -> Provider:
    roles = selected.roles()
    if as_role is not None:
        if as_role not in roles:
            raise ConfigError(f"--as names {as_role!r}, which no --role binds. Add --role {as_role}=MODEL.")
        return roles[as_role]
    if record and not (selected.model or selected.account):
        from exarch.chat.record import Record

        if (past := Record(record).read()) and past.choice:
            via = selected.via or (past.choice.via and ",".join(past.choice.via)) or None
            selected = replace(selected, model=past.choice.model, account=past.choice.account, via=via)
    return selected.provider()


def _described(reply: Reply[Any] | None, usage: Usage) -> dict[str, Any]:
    from exarch.chat.provenance import provenance_of

    return {
        "text": reply.text if reply else "",
        "value": reply.value if reply else None,
        "reasoning": reply.reasoning if reply else "",
        "citations": [asdict(source) for source in reply.citations] if reply else [],
        "stop_reason": reply.stop_reason if reply and (reply.text or not reply.cut_short) else None,
        "total_cost_usd": usage.cost,
        "usage": usage.to_json(),
        **provenance_of(reply),
    }


def _failure(error: ExarchError) -> dict[str, Any]:
    return {"type": type(error).__name__, "message": str(error), "request_id": error.request_id}


class _Printer:
    def __init__(self, show_reasoning: bool) -> None:
        self._show_reasoning = show_reasoning
        self._line_is_open = self._thinking = False

    def __call__(self, delta: Delta) -> None:
        match delta:
            case Say(text):
                self._stop_thinking()
                sys.stdout.write(printable(text))
                sys.stdout.flush()
                self._line_is_open = not text.endswith("\n")
            case Think(text):
                if self._show_reasoning:
                    click.secho(printable(text), dim=True, err=True, nl=False)
                    self._thinking = True
            case Retry():
                self._stop_thinking()
            case _:
                assert_never(delta)

    def _stop_thinking(self) -> None:
        if self._thinking:
            self._thinking = False
            output.tell("")

    def end(self) -> None:
        self._stop_thinking()
        if self._line_is_open:
            print(flush=True)
