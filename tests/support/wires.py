"""One reply, as each wire streams it, and as it sends it whole."""

import json
from dataclasses import dataclass, field, replace

PROTOCOLS = ("openai", "openai-responses", "anthropic", "gemini")


@dataclass
class Turn:
    text: str | list[str] = ""
    """A list is the deltas. A string is sent word by word."""
    reasoning: str | list[str] = ""
    calls: list[tuple[str, dict | str | list[str]]] = field(default_factory=list)
    """Names and arguments: a dict, raw JSON text, or its fragments."""
    stop: str = "end"
    """`end`, `length` or `refusal`."""
    usage: tuple[int, int] | None = (10, 5)
    cost: float | None = None
    signature: str = "c2lnbmF0dXJl"
    model: str | None = None
    """The model that the reply says served it."""
    call_ids: list[str] | None = None
    logprobs: list[dict[str, float]] | None = None
    """For each piece of text, the likeliest tokens at its place, itself among them."""
    host: str | None = None
    """The service on Chat Completions whose way of streaming reasoning it has."""

    def call_id(self, index):
        return self.call_ids[index] if self.call_ids else f"call_{index}"

    def with_logprobs(self, top):
        """With made-up figures, unless it has its own, and `top` alternatives for each token."""
        made_up = [{piece: -0.25} | {f"other{n}": -2.0 - n for n in range(top - 1)} for piece in pieces(self.text)]
        return replace(self, logprobs=self.logprobs or made_up)


def pieces(text):
    if isinstance(text, list):
        return text
    first, *rest = text.split(" ")
    return [piece for piece in (first, *(f" {word}" for word in rest)) if piece]


def fragments(arguments):
    if isinstance(arguments, list):
        return arguments
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def frame(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False, separators=(',', ':'))}\n\n".encode()


def frames(protocol, turn, model="test-model"):
    """The reply's SSE frames."""
    events = {"openai": _chat, "openai-responses": _responses, "anthropic": _anthropic, "gemini": _gemini}[protocol]
    return [*map(frame, events(turn, turn.model or model)), *([b"data: [DONE]\n\n"] if protocol == "openai" else [])]


def whole(protocol, turn, model="test-model"):
    """The reply's body when it is not streamed."""
    build = {
        "openai": _whole_chat,
        "openai-responses": _whole_responses,
        "anthropic": _whole_anthropic,
        "gemini": _whole_gemini,
    }
    return build[protocol](turn, turn.model or model)


def _tokens(turn):
    """For each piece of text, a list of its one entry in OpenAI's shape, or an empty one."""

    def entry(token, logprob):
        return {"token": token, "logprob": logprob, "bytes": list(token.encode())}

    if not turn.logprobs:
        return [[] for _ in pieces(turn.text)]
    return [
        [entry(piece, top[piece]) | {"top_logprobs": [entry(*each) for each in top.items()]}]
        for piece, top in zip(pieces(turn.text), turn.logprobs, strict=True)
    ]


def _priced(usage, turn):
    return usage if turn.cost is None else {**usage, "cost": turn.cost}


def _reasoning_content(piece):
    return {"reasoning_content": piece}


_REASONING_DELTAS = {
    **dict.fromkeys(("openai", "azure"), lambda piece: {}),
    **dict.fromkeys(("groq", "cerebras", "ollama", "vllm"), lambda piece: {"reasoning": piece}),
    "mistral": lambda piece: {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": piece}]}]},
    "openrouter": lambda piece: {"reasoning": piece, "reasoning_details": [{"type": "reasoning.text", "text": piece}]},
}


def _chat(turn, model):
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": model}

    def chunk(delta, finish=None, tokens=None):
        logprobs = {"logprobs": {"content": tokens}} if tokens else {}
        return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish, **logprobs}]}

    yield chunk({"role": "assistant", "content": ""})
    yield from map(chunk, map(_REASONING_DELTAS.get(turn.host, _reasoning_content), pieces(turn.reasoning)))
    for piece, tokens in zip(pieces(turn.text), _tokens(turn), strict=True):
        yield chunk({"content": piece}, tokens=tokens)
    for index, (name, arguments) in enumerate(turn.calls):
        start = {
            "index": index,
            "id": turn.call_id(index),
            "type": "function",
            "function": {"name": name, "arguments": ""},
        }
        yield chunk({"tool_calls": [start]})
        for piece in fragments(arguments):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    whole = "tool_calls" if turn.calls else "stop"
    yield chunk({}, {"end": whole, "length": "length", "refusal": "content_filter"}[turn.stop])
    if turn.usage:
        usage = {"prompt_tokens": turn.usage[0], "completion_tokens": turn.usage[1], "total_tokens": sum(turn.usage)}
        yield {**head, "choices": [], "usage": _priced(usage, turn)}


def _responses(turn, model):
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": model, "output": []}
    yield {"type": "response.created", "response": {**response, "status": "in_progress"}}
    items = []

    def item(start, end, kind, deltas, tokens=None, **place):
        index = len(items)
        items.append({**start, **end})
        yield {"type": "response.output_item.added", "output_index": index, "item": start}
        for at, delta in enumerate(deltas):
            yield {
                "type": f"response.{kind}.delta",
                "item_id": start["id"],
                "output_index": index,
                **place,
                "delta": delta,
                **({"logprobs": tokens[at]} if tokens else {}),
            }
        yield {"type": "response.output_item.done", "output_index": index, "item": items[index]}

    if thought := pieces(turn.reasoning):
        end = {"summary": [{"type": "summary_text", "text": "".join(thought)}], "encrypted_content": turn.signature}
        start = {"type": "reasoning", "id": "rs_1", "summary": []}
        yield from item(start, end, "reasoning_summary_text", thought, summary_index=0)
    if said := pieces(turn.text):
        end = {"status": "completed", "content": [{"type": "output_text", "text": "".join(said), "annotations": []}]}
        if tokens := turn.logprobs and _tokens(turn):
            end["content"][0]["logprobs"] = [entry for (entry,) in tokens]
        start = {"type": "message", "id": "msg_1", "role": "assistant", "status": "in_progress", "content": []}
        yield from item(start, end, "output_text", said, tokens, content_index=0)
    for index, (name, arguments) in enumerate(turn.calls):
        start = {
            "type": "function_call",
            "id": f"fc_{index}",
            "call_id": turn.call_id(index),
            "name": name,
            "arguments": "",
        }
        parts = fragments(arguments)
        yield from item(start, {"arguments": "".join(parts)}, "function_call_arguments", parts)
    status = "completed" if turn.stop == "end" else "incomplete"
    response |= {"status": status, "output": items}
    if turn.stop != "end":
        response["incomplete_details"] = {"reason": "max_output_tokens" if turn.stop == "length" else "content_filter"}
    if turn.usage:
        usage = {"input_tokens": turn.usage[0], "output_tokens": turn.usage[1], "total_tokens": sum(turn.usage)}
        response["usage"] = _priced(usage, turn)
    yield {"type": f"response.{status}", "response": response}


def _anthropic(turn, model):
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "content": []}
    early = {"usage": {"input_tokens": turn.usage[0], "output_tokens": 1}} if turn.usage else {}
    yield {"type": "message_start", "message": message | early}
    blocks = []
    if thought := pieces(turn.reasoning):
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in thought]
        signed = {"type": "signature_delta", "signature": turn.signature}
        blocks.append(({"type": "thinking", "thinking": ""}, [*deltas, signed]))
    if said := pieces(turn.text):
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": piece} for piece in said]))
    for index, (name, arguments) in enumerate(turn.calls):
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in fragments(arguments)]
        blocks.append(({"type": "tool_use", "id": turn.call_id(index), "name": name, "input": {}}, deltas))
    for index, (start, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    stop = {"end": "tool_use" if turn.calls else "end_turn", "length": "max_tokens", "refusal": "refusal"}[turn.stop]
    late = {"usage": _priced({"output_tokens": turn.usage[1]}, turn)} if turn.usage else {}
    yield {"type": "message_delta", "delta": {"stop_reason": stop, "stop_sequence": None}, **late}
    yield {"type": "message_stop"}


def _gemini(turn, model):
    def chunk(*parts, **candidate):
        content = {"role": "model", "parts": list(parts)}
        return {
            "candidates": [{"content": content, "index": 0, **candidate}],
            "modelVersion": model,
            "responseId": "resp-1",
        }

    yield from (chunk({"text": piece, "thought": True}) for piece in pieces(turn.reasoning))
    for piece, tokens in zip(pieces(turn.text), _tokens(turn), strict=True):
        yield chunk({"text": piece}, **_gemini_logprobs(tokens))
    signed = {"thoughtSignature": turn.signature} if turn.reasoning else {}
    for index, (name, arguments) in enumerate(turn.calls):
        call = {"name": name} | ({"id": turn.call_id(index)} if turn.call_ids else {})
        try:
            yield chunk({"functionCall": {**call, "args": json.loads("".join(fragments(arguments)))}, **signed})
        except ValueError:  # this wire never sends half a call
            yield chunk(finishReason="MALFORMED_FUNCTION_CALL")
            return
        signed = {}
    last = chunk(
        {"text": "", **signed}, finishReason={"end": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}[turn.stop]
    )
    if turn.usage:
        counts = {
            "promptTokenCount": turn.usage[0],
            "candidatesTokenCount": turn.usage[1],
            "totalTokenCount": sum(turn.usage),
        }
        last["usageMetadata"] = _priced(counts, turn)
    yield last


def _gemini_logprobs(tokens):
    def candidate(entry):
        return {"token": entry["token"], "logProbability": entry["logprob"]}

    top = [{"candidates": [*map(candidate, entry["top_logprobs"])]} for entry in tokens]
    return {"logprobsResult": {"chosenCandidates": [*map(candidate, tokens)], "topCandidates": top}} if tokens else {}


def _whole_chat(turn, model):
    events = list(_chat(turn, model))
    message = {"role": "assistant", "content": "".join(turn.text) or (None if turn.calls else "")}
    if turn.reasoning:
        message["reasoning_content"] = "".join(turn.reasoning)
    for index, (name, arguments) in enumerate(turn.calls):
        function = {"name": name, "arguments": "".join(fragments(arguments))}
        message.setdefault("tool_calls", []).append(
            {"id": turn.call_id(index), "type": "function", "function": function}
        )
    finish = events[-2 if turn.usage else -1]["choices"][0]["finish_reason"]
    logprobs = turn.logprobs and {"content": [entry for (entry,) in _tokens(turn)]}
    choice = {"index": 0, "message": message, "finish_reason": finish, "logprobs": logprobs or None}
    return events[-1] | {"object": "chat.completion", "choices": [choice]}


def _whole_responses(turn, model):
    return list(_responses(turn, model))[-1]["response"]


def _whole_anthropic(turn, model):
    start, *_, ending, _ = _anthropic(turn, model)
    content = [{"type": "thinking", "thinking": "".join(turn.reasoning), "signature": turn.signature}] * bool(
        turn.reasoning
    )
    content += [{"type": "text", "text": "".join(turn.text)}] * bool(turn.text)
    for index, (name, arguments) in enumerate(turn.calls):
        try:
            given = json.loads("".join(fragments(arguments)))
        except ValueError:  # a call that was cut off comes with what could be read of it
            given = {}
        content.append({"type": "tool_use", "id": turn.call_id(index), "name": name, "input": given})
    usage = {"usage": start["message"]["usage"] | ending["usage"]} if turn.usage else {}
    return start["message"] | ending["delta"] | {"content": content} | usage


def _whole_gemini(turn, model):
    events = list(_gemini(replace(turn, text=["".join(turn.text)] * bool(turn.text), logprobs=None), model))
    parts = [part for event in events for part in event["candidates"][0]["content"]["parts"] if part != {"text": ""}]
    logprobs = _gemini_logprobs([entry for tokens in _tokens(turn) for entry in tokens])
    return events[-1] | {
        "candidates": [events[-1]["candidates"][0] | {"content": {"role": "model", "parts": parts}} | logprobs]
    }
