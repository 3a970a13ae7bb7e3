"""Taking up a reply that its service has only paused: Anthropic's `pause_turn`, and Gemini's `CONTINUATION`."""

from dataclasses import replace
from typing import Any

from exarch.errors import ExarchError
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Playback, Player
from exarch.types.reply import Reply
from exarch.types.request import Message, Request
from exarch.types.usage import NOTHING_SPENT

MOST_RESUMES = 10


def resume(player: Player, request: Request, reply: Reply[Any], cancel: Cancel | None, audience: Audience) -> Playback:
    """`reply` with the rest of it, and with the usage of every piece. Its `steps` are what came before its message."""
    pieces = [reply]
    while len(pieces) <= MOST_RESUMES and (rest := _request_for_rest(request, pieces[-1])):
        try:
            pieces.append((yield from player.play(request := rest, cancel, audience)))
        except ExarchError as error:
            so_far = _joined(pieces)
            so_far.text += error.reply.text if error.reply else ""
            so_far.usage += error.usage
            error.reply, error.usage = so_far, so_far.usage
            raise
    return _joined(pieces) if len(pieces) > 1 else reply


def _request_for_rest(request: Request, reply: Reply[Any]) -> Request | None:
    if reply.continuation:
        options = request.options or {}
        extra = {**(options.get("extra_body") or {}), "continuationToken": reply.continuation}
        return replace(request, options={**options, "extra_body": extra})
    if reply.raw_stop_reason == "pause_turn":
        return replace(request, transcript=[*request.transcript, reply.message])
    return None


def _joined(pieces: list[Reply[Any]]) -> Reply[Any]:
    first, last = pieces[0], pieces[-1]
    text = "".join(piece.text for piece in pieces)
    *steps, message = (piece.message for piece in pieces)
    if first.continuation and not last.tool_calls:  # a call's signature holds only for the message as it came
        steps, message = [], Message(role="assistant", content=text)
    whole = replace(
        last,
        text=text,
        steps=steps,
        message=message,
        usage=sum((piece.usage for piece in pieces), NOTHING_SPENT),
        cached=all(piece.cached for piece in pieces),
        reasoning="".join(piece.reasoning for piece in pieces),
        citations=list(dict.fromkeys(source for piece in pieces for source in piece.citations)),
        logprobs=last.logprobs and [token for piece in pieces for token in piece.logprobs or ()],
    )
    whole.started_at, whole.seconds = first.started_at, last.seconds and sum(piece.seconds or 0 for piece in pieces)
    return whole
