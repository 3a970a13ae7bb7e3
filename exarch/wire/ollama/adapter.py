"""Ollama's own chat route: requests."""

from typing import Any, ClassVar

from litellm.llms.ollama.chat.transformation import OllamaChatConfig

from exarch._util import jsonio
from exarch.accounts.dialects import OLLAMA
from exarch.wire.adapter import Json
from exarch.wire.litellm_adapter import IMAGES, LitellmAdapter
from exarch.wire.prompt import Prompt, parts_of

_MEAN_NOTHING_HERE = ("user", "stream_options", "metadata", "store")


class OllamaAdapter(LitellmAdapter):
    config: ClassVar[Any] = OllamaChatConfig()
    media = IMAGES
    hoists_system = False
    takes_reasoning_text = True

    def path(self, streamed: bool) -> str:
        return "/api/chat"

    def body(self, prompt: Prompt, headers: dict[str, str]) -> Json:
        headers["Accept"] = "application/x-ndjson"
        if prompt.search:
            raise self.unsupported("search", "Pass a search function as a tool.")
        params = self._params(prompt)
        messages = prompt.with_system(prompt.messages)

        body: Json = self.config.transform_request(self.target.model, messages, params, {}, {})

        _restore_messages(body["messages"], messages)
        if prompt.logprobs is not None:
            body |= {"logprobs": True, "top_logprobs": prompt.logprobs}
        # Otherwise it drops the start of a long prompt, and more of it to make room for a long reply.
        return body | {"stream": prompt.streamed, "truncate": False, "shift": False}

    def _params(self, prompt: Prompt) -> Json:
        options, extra = prompt.options, prompt.extra_body
        self._offer_tools(prompt)
        if prompt.schema:
            prompt.instruct(prompt.schema.instruction)  # a format only steers the sampling, and would rule out a call
            if "tools" not in options:
                options["response_format"] = {"type": "json_schema", "json_schema": {"schema": prompt.schema.as_object}}
        options |= {name: extra.pop(name) for name in ("num_ctx", "reasoning_effort") if name in extra}
        if "num_ctx" in options and not (type(options["num_ctx"]) is int and options["num_ctx"] > 0):
            raise self.unsupported("num_ctx", "Or give a whole number of tokens, such as 8192.")
        if isinstance(options.get("stop"), str):
            options["stop"] = [options["stop"]]
        if effort := options.pop("reasoning_effort", None):
            options.setdefault("think", self._think(effort))
        known = self.config.get_supported_openai_params(self.family)
        own = {name: value for name, value in options.items() if name not in (*known, *_MEAN_NOTHING_HERE)}
        mapped: Json = self.config.map_openai_params(options, {}, self.target.model, False)
        return mapped | own

    def _think(self, effort: Any) -> Any:
        """litellm would turn thinking off for `max`. Only gpt-oss takes a level, and other models may refuse one."""
        level = jsonio.dig(OLLAMA.effort, str(effort), "reasoning_effort") or effort
        return level != "none" and (level if "gpt-oss" in self.target.model.casefold() else True)

    def _offer_tools(self, prompt: Prompt) -> None:
        """Ollama has no field for choosing among tools, so the model is told."""
        choice, tools = prompt.options.pop("tool_choice", "auto"), prompt.tools
        one_call = prompt.options.pop("parallel_tool_calls", True) is False
        if choice == "none" or not tools:
            return
        if chosen := jsonio.dig(choice, "function", "name"):
            tools = [tool for tool in tools if tool["function"]["name"] == chosen]
        prompt.instruct("Answer by calling a tool." if choice != "auto" else "")
        prompt.instruct("Call at most one tool at a time." if one_call else "")
        prompt.options["tools"] = tools


def _restore_messages(built: list[Json], given: list[Json]) -> None:
    """litellm runs a message's texts together, reads `<think>` in anyone's text, and leaves a result unnamed."""
    names = {call["id"]: call["function"]["name"] for message in given for call in message.get("tool_calls", ())}
    for sent, message in zip(built, given, strict=True):
        sent["role"] = "system" if message["role"] == "developer" else message["role"]
        sent["content"] = "\n\n".join(part["text"] for part in parts_of(message) if part["type"] == "text")
        if "reasoning_content" not in message:
            sent.pop("thinking", None)
        if message["role"] == "tool":
            sent["tool_name"] = names[message["tool_call_id"]]
