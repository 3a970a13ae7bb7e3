"""Converse's stream, written from AWS's description of its frames."""

import json
import struct
import zlib

from tests.support.wires import fragments, pieces

HEADERS = {"content-type": "application/vnd.amazon.eventstream"}


def message(headers, payload):
    packed = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack("!BH", 7, len(value)) + value.encode()
        for name, value in headers.items()
    )
    payload = payload if isinstance(payload, bytes) else json.dumps(payload, ensure_ascii=False).encode()
    return _with_checksum(
        _with_checksum(struct.pack("!II", 16 + len(packed) + len(payload), len(packed))) + packed + payload
    )


def _with_checksum(data):
    return data + struct.pack("!I", zlib.crc32(data))


def frame(kind, payload):
    return message({":event-type": kind, ":content-type": "application/json", ":message-type": "event"}, payload)


def exception(kind, text):
    return message({":exception-type": kind, ":message-type": "exception"}, {"message": text})


def start(index, **block):
    return frame("contentBlockStart", {"contentBlockIndex": index, "start": block})


def delta(index, **change):
    return frame("contentBlockDelta", {"contentBlockIndex": index, "delta": change, "p": "abcdefghij"})


def ending(reason="end_turn", usage=(10, 5), counts=None, **metadata):
    stop = frame("messageStop", {"stopReason": reason})
    if not usage:
        return [stop]
    counted = {"inputTokens": usage[0], "outputTokens": usage[1], "totalTokens": sum(usage), **(counts or {})}
    return [stop, frame("metadata", {"usage": counted, "metrics": {"latencyMs": 1}, **metadata})]


def frames(turn):
    blocks = []
    if thought := pieces(turn.reasoning):
        changes = [*({"text": piece} for piece in thought), {"signature": turn.signature}]
        blocks.append((None, [{"reasoningContent": change} for change in changes]))
    if said := pieces(turn.text):
        blocks.append((None, [{"text": piece} for piece in said]))
    for index, (name, arguments) in enumerate(turn.calls):
        use = {"toolUseId": turn.call_id(index), "name": name}
        blocks.append((use, [{"toolUse": {"input": piece}} for piece in fragments(arguments)]))
    sent = [frame("messageStart", {"role": "assistant"})]
    for index, (use, changes) in enumerate(blocks):
        sent += [start(index, toolUse=use)] if use else []
        sent += [
            *(delta(index, **change) for change in changes),
            frame("contentBlockStop", {"contentBlockIndex": index}),
        ]
    whole = "tool_use" if turn.calls else "end_turn"
    return sent + ending({"end": whole, "length": "max_tokens", "refusal": "content_filtered"}[turn.stop], turn.usage)
