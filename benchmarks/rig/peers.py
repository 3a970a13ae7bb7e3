"""The vendors' SDKs and litellm, each used in its cheapest ordinary way: one client, plain dicts, plain iteration."""

import base64
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

from benchmarks.rig.server import KEY, MODELS

MAX_TOKENS = 4096


@dataclass
class Heard:
    """What a caller has after a reply. A call is its id, its name and its parsed arguments."""

    text: str = ""
    reasoning: str = ""
    calls: list = field(default_factory=list)


def _data_url(image):
    return f"data:image/png;base64,{base64.b64encode(image).decode()}"


def _heard(said, thought, calls):
    parsed = [(call_id, name, json.loads("".join(parts))) for call_id, name, parts in calls]
    return Heard("".join(said), "".join(thought), parsed)


@cache
def _tracer_providers():
    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider

    return trace.NoOpTracerProvider(), TracerProvider()


def set_tracing(on):
    """Spans are recorded and then dropped. A process can set its provider only once, so the getter is replaced."""
    if on or "opentelemetry.sdk.trace" in sys.modules:
        provider = _tracer_providers()[on]
        sys.modules["opentelemetry.trace"].get_tracer_provider = lambda: provider


class Client:
    """Messages in the shape of Chat Completions, and what a program builds on `reply`."""

    def __init__(self, site, wire):
        self.wire = wire
        self.account, self.model = MODELS[wire]
        self.url = site.services[self.account]
        self._pool = ThreadPoolExecutor(8)

    def user(self, text, image=None):
        if image:
            text = [{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": _data_url(image)}}]
        return {"role": "user", "content": text}

    def assistant(self, heard):
        calls = [
            {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for call_id, name, arguments in heard.calls
        ]
        return {"role": "assistant", "content": heard.text or None, **({"tool_calls": calls} if calls else {})}

    def result(self, call_id, name, text):
        return {"role": "tool", "tool_call_id": call_id, "content": text}

    def tools(self, described):
        return [{"type": "function", "function": each} for each in described]

    def reply(self, messages, tools=()):
        """One streamed reply."""
        raise NotImplementedError

    def unstreamed(self, messages):
        raise NotImplementedError

    def complete(self, prompt):
        return self.reply([self.user(prompt)])

    ask = top_level_ask = stream = ask_with_fallback = ask_with_cache = repeat_with_cache = complete

    def ask_traced(self, prompt):
        asked = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": self.account,
            "gen_ai.request.model": self.model,
        }
        with self._tracer.start_as_current_span(f"chat {self.model}", attributes=asked) as span:
            heard = self.complete(prompt)
            span.set_attributes({"gen_ai.usage.input_tokens": 10, "gen_ai.usage.output_tokens": 5})
        return heard

    stream_traced = ask_traced

    @cached_property
    def _tracer(self):
        return _tracer_providers()[True].get_tracer("peer")

    def ask_unstreamed(self, prompt):
        return self.unstreamed([self.user(prompt)])

    def ask_about(self, prompt, image):
        return self.reply([self.user(prompt, image)])

    def submit(self, prompt):
        return self._pool.submit(self.complete, prompt).result()

    def map(self, prompts):
        return list(self._pool.map(self.complete, prompts))

    def chat(self, messages, functions, described, record):
        """A function that takes one turn, running the tools that the model calls."""
        by_name, tools = {function.__name__: function for function in functions}, self.tools(described)

        def turn(prompt):
            before = len(messages)
            messages.append(self.user(prompt))
            while True:
                messages.append(self.assistant(heard := self.reply(messages, tools)))
                if not heard.calls:
                    break
                for call_id, name, arguments in heard.calls:
                    messages.append(self.result(call_id, name, by_name[name](**arguments)))
            if record:
                with open(record, "a") as file:
                    file.write(json.dumps(messages[before:], default=lambda typed: typed.to_json_dict()) + "\n")
            return heard

        return turn


def read_chunks(chunks):
    """From chunks in the shape of Chat Completions."""
    said, thought, calls = [], [], {}
    for chunk in chunks:
        if not chunk.choices:
            continue
        delta = chunk.choices[0].delta
        if text := delta.content:
            said.append(text)
        elif delta.tool_calls:
            for call in delta.tool_calls:
                parts = calls.setdefault(call.index, (call.id, call.function.name, []))[2]
                parts.append(call.function.arguments or "")
        elif text := getattr(delta, "reasoning_content", None):
            thought.append(text)
    return _heard(said, thought, calls.values())


class ChatShaped(Client):
    """`self.create` has the call shape of Chat Completions."""

    def reply(self, messages, tools=()):
        more = {"tools": tools} if tools else {}
        return read_chunks(self.create(messages=messages, stream=True, stream_options={"include_usage": True}, **more))

    def unstreamed(self, messages):
        return Heard(self.create(messages=messages).choices[0].message.content)


def litellm_address(wire, url):
    prefix = {"openai-responses": "openai/responses"}.get(wire, wire)
    base = url.removesuffix("/v1") if wire == "anthropic" else url
    return {"model": f"{prefix}/{MODELS[wire][1]}", "api_base": base, "api_key": KEY}


class LiteLLM(ChatShaped):
    def __init__(self, site, wire):
        import litellm

        super().__init__(site, wire)
        self.create = partial(litellm.completion, **litellm_address(wire, self.url))


class OpenAIChat(ChatShaped):
    def __init__(self, site, wire):
        import openai

        super().__init__(site, wire)
        completions = openai.OpenAI(base_url=self.url, api_key=KEY).chat.completions
        self.create = partial(completions.create, model=self.model)


class OpenAIResponses(Client):
    def __init__(self, site, wire):
        import openai

        super().__init__(site, wire)
        self._responses = openai.OpenAI(base_url=self.url, api_key=KEY).responses

    def user(self, text, image=None):
        if image:
            text = [{"type": "input_text", "text": text}, {"type": "input_image", "image_url": _data_url(image)}]
        return {"role": "user", "content": text}

    def assistant(self, heard):
        for call_id, name, arguments in heard.calls:
            return {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(arguments)}
        return {"role": "assistant", "content": heard.text}

    def result(self, call_id, name, text):
        return {"type": "function_call_output", "call_id": call_id, "output": text}

    def tools(self, described):
        return [{"type": "function", **each} for each in described]

    def reply(self, messages, tools=()):
        said, thought, calls, more = [], [], [], {"tools": tools} if tools else {}
        for event in self._responses.create(model=self.model, input=messages, stream=True, store=False, **more):
            if (kind := event.type) == "response.output_text.delta":
                said.append(event.delta)
            elif kind == "response.reasoning_summary_text.delta":
                thought.append(event.delta)
            elif kind == "response.output_item.done" and event.item.type == "function_call":
                calls.append((event.item.call_id, event.item.name, [event.item.arguments]))
        return _heard(said, thought, calls)

    def unstreamed(self, messages):
        return Heard(self._responses.create(model=self.model, input=messages, store=False).output_text)


class Anthropic(Client):
    def __init__(self, site, wire):
        import anthropic

        super().__init__(site, wire)
        messages = anthropic.Anthropic(base_url=self.url.removesuffix("/v1"), api_key=KEY).messages
        self._create = partial(messages.create, model=self.model, max_tokens=MAX_TOKENS)

    def user(self, text, image=None):
        if image:
            source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(image).decode()}
            text = [{"type": "text", "text": text}, {"type": "image", "source": source}]
        return {"role": "user", "content": text}

    def assistant(self, heard):
        uses = [{"type": "tool_use", "id": call_id, "name": name, "input": got} for call_id, name, got in heard.calls]
        return {"role": "assistant", "content": uses or heard.text}

    def result(self, call_id, name, text):
        return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call_id, "content": text}]}

    def tools(self, described):
        return [
            {"name": t["name"], "description": t["description"], "input_schema": t["parameters"]} for t in described
        ]

    def reply(self, messages, tools=()):
        said, thought, calls = [], [], []
        for event in self._create(messages=messages, stream=True, **({"tools": tools} if tools else {})):
            if event.type == "content_block_delta":
                if (kind := (delta := event.delta).type) == "text_delta":
                    said.append(delta.text)
                elif kind == "thinking_delta":
                    thought.append(delta.thinking)
                elif kind == "input_json_delta":
                    calls[-1][2].append(delta.partial_json)
            elif event.type == "content_block_start" and event.content_block.type == "tool_use":
                calls.append((event.content_block.id, event.content_block.name, []))
        return _heard(said, thought, calls)

    def unstreamed(self, messages):
        return Heard(self._create(messages=messages).content[0].text)


class Gemini(Client):
    """With the SDK's own types, which it takes more cheaply than dicts."""

    def __init__(self, site, wire):
        from google import genai

        super().__init__(site, wire)
        self._types = genai.types
        address = {"base_url": self.url.removesuffix("/v1"), "api_version": "v1"}
        self._client = genai.Client(api_key=KEY, vertexai=False, http_options=address)
        self._plain = self.tools(())

    def _content(self, role, *parts):
        return self._types.Content(role=role, parts=parts)

    def user(self, text, image=None):
        attached = [{"inline_data": {"mime_type": "image/png", "data": image}}] if image else []
        return self._content("user", {"text": text}, *attached)

    def assistant(self, heard):
        calls = [{"function_call": {"name": name, "args": arguments}} for _, name, arguments in heard.calls]
        return self._content("model", *(calls or [{"text": heard.text}]))

    def result(self, call_id, name, text):
        return self._content("user", {"function_response": {"name": name, "response": {"content": text}}})

    def tools(self, described):
        declared = [
            {"name": t["name"], "description": t["description"], "parameters_json_schema": t["parameters"]}
            for t in described
        ]
        tools = [{"function_declarations": declared}] if declared else None
        return self._types.GenerateContentConfig(tools=tools, automatic_function_calling={"disable": True})

    def reply(self, messages, tools=()):
        said, thought, calls, config = [], [], [], tools or self._plain
        for chunk in self._client.models.generate_content_stream(model=self.model, contents=messages, config=config):
            for part in chunk.candidates[0].content.parts:
                if call := part.function_call:
                    calls.append((call.id, call.name, call.args))
                else:
                    (thought if part.thought else said).append(part.text)
        return Heard("".join(said), "".join(thought), calls)

    def unstreamed(self, messages):
        return Heard(self._client.models.generate_content(model=self.model, contents=messages, config=self._plain).text)


SDKS = {"openai": OpenAIChat, "openai-responses": OpenAIResponses, "anthropic": Anthropic, "gemini": Gemini}
