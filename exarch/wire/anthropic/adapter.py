"""Anthropic Messages: requests."""

from typing import Any, ClassVar

import litellm
from litellm import anthropic_beta_headers_manager as betas
from litellm.litellm_core_utils.prompt_templates.factory import convert_to_anthropic_tool_invoke
from litellm.llms.anthropic.chat.transformation import AnthropicConfig

from exarch.errors import ConfigError
from exarch.wire.adapter import Json, merge
from exarch.wire.anthropic.marks import last_markable, place_marks
from exarch.wire.cache_marks import mark_shared_start
from exarch.wire.litellm_adapter import LitellmAdapter, blocks_by_turn, with_system_as_user
from exarch.wire.prompt import Prompt, parts_of
from exarch.wire.schemas import ANTHROPIC, fit

_THINKING = ("thinking", "redacted_thinking")
_LEAST_BUDGET = 1024
_MOST_BY_DEFAULT = 64_000  # a model's full cap can leave too little of its window for the prompt
_BINDING_BETA = "thinking-binding-controls-2026-08-01"

if betas.loaded_beta_headers_config() is None:  # or litellm downloads this table while it builds the first request
    betas._BETA_HEADERS_CONFIG = betas.GetAnthropicBetaHeadersConfig.load_local_beta_headers_config()


class AnthropicAdapter(LitellmAdapter):
    config: ClassVar[Any] = AnthropicConfig()
    url_schemes: ClassVar[tuple[str, ...]] = ("https://",)
    hoists_system = False  # litellm does, and keeps their marks
    reasoning_blocks = (*_THINKING, "text")

    def path(self, streamed: bool) -> str:
        return "/messages"

    def body(self, prompt: Prompt, headers: dict[str, str]) -> Json:
        if prompt.logprobs is not None:
            raise self.unsupported("logprobs", "Anthropic Messages has none.")
        prompt.take_response_format()  # for most models litellm would force a tool call instead
        fitted = fit(ANTHROPIC, prompt.schema, prompt.tools)
        if prompt.schema:  # other servers on this wire may ignore the format
            prompt.instruct(fitted.instruction if self._is_claude else prompt.schema.instruction)
        marks = self.target.dialect.takes_cache_marks and self.target.takes("cache_control")
        if marks:
            mark_shared_start(prompt)
        for place, blocks in prompt.thinking_blocks.items():
            prompt.natives[place] = [*blocks, *_as_blocks(prompt.messages[place])]
        turns, effort = prompt.turns(), prompt.options.get("reasoning_effort")
        params = self._params(prompt, fitted.tools)
        offers_tools = bool(params.get("tools"))

        messages = with_system_as_user(prompt.with_system(prompt.messages))
        body: Json = self.config.transform_request(self.family, messages, params, {}, headers)

        headers["anthropic-version"] = "2023-06-01"
        body["model"] = self.target.model
        if not offers_tools:  # litellm invents one for a transcript that has calls
            body.pop("tools", None)
        _restore_tools(body, fitted.tools)
        if fitted.schema is not None:
            merge(body, {"output_config": {"format": {"type": "json_schema", "schema": fitted.schema}}})
        _restore_native_turns(body["messages"], turns)
        self._fit_thinking(body, effort)
        if prompt.natives and self.target.takes("block_binding"):
            self._release_binding(body, headers)
        if marks:
            place_marks(body, conversation=prompt.shared is None)
        return body

    @property
    def _is_claude(self) -> bool:
        return "claude" in self.family.lower()

    def _params(self, prompt: Prompt, tools: list[Json]) -> Json:
        options = prompt.options
        unmapped = {name: options.pop(name) for name in ("top_k",) if name in options}
        options.setdefault("max_tokens", self._default_max_tokens())
        if tools:
            options["tools"] = tools
        if prompt.search:
            options.setdefault("web_search_options", {})
        params = self.mapped(options, lambda asked: self.config.map_openai_params(asked, {}, self.family, False))
        return params | unmapped | ({"stream": True} if prompt.streamed else {})

    def _default_max_tokens(self) -> int:
        # litellm's own default for a model that it does not know is more than most allow.
        cap = self.target.max_output or litellm.model_cost.get(self.family, {}).get("max_output_tokens")
        return min(cap, _MOST_BY_DEFAULT) if cap else 32_000 if self._is_claude else 8192

    def _fit_thinking(self, body: Json, effort: str | None) -> None:
        model = self.family
        if effort == "none" and not self._is_claude:  # litellm sends nothing, and these models think unless told not to
            body.setdefault("thinking", {"type": "disabled"})
        if body.get("thinking", {}).get("type") != "enabled" or effort is None:
            return
        is_old = model in litellm.model_cost or "-3" in model or "-4" in model
        if model.startswith("claude-") and not is_old:  # newer than litellm's table, so past the days of budgets
            body["thinking"] = {"type": "adaptive", "display": "summarized"}
            merge(body, {"output_config": {"effort": "low" if effort == "minimal" else effort}})
        elif self._is_claude and _resumes_a_turn_that_never_thought(body["messages"]):
            del body["thinking"]
        elif body["thinking"]["budget_tokens"] >= (cap := body["max_tokens"]):
            if cap <= _LEAST_BUDGET:
                raise ConfigError(
                    f"{model} needs max_tokens above {_LEAST_BUDGET} to think. Raise it, or drop the effort."
                )
            body["thinking"] = {**body["thinking"], "budget_tokens": max(_LEAST_BUDGET, cap // 2)}

    def _release_binding(self, body: Json, headers: dict[str, str]) -> None:
        """Claude binds thinking to all before it, and refuses the request after any change unless told to drop it."""
        if not (self._is_claude and self.config.thinks_by_default(self.family, "anthropic")):
            return
        thinking = body.get("thinking", {"type": "adaptive"})
        if thinking["type"] in ("adaptive", "enabled"):  # the other types refuse the field
            body["thinking"] = {**thinking, "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
            headers["anthropic-beta"] = ",".join(filter(None, (headers.get("anthropic-beta"), _BINDING_BETA)))


def _restore_tools(body: Json, tools: list[Json]) -> None:
    """litellm drops `strict`, and rewrites a schema that has been fitted already."""
    functions = {tool["function"]["name"]: tool["function"] for tool in tools}
    for tool in body.get("tools", ()):
        function = functions.get(tool["name"], {}) if "input_schema" in tool else {}
        if function.get("parameters"):
            tool["input_schema"] = function["parameters"]
        if function.get("strict"):
            tool["strict"] = True


def _as_blocks(turn: Json) -> list[Json]:
    texts = [{"type": "text", "text": part["text"]} for part in parts_of(turn)]
    return [*texts, *convert_to_anthropic_tool_invoke(turn.get("tool_calls", ()))]


def _restore_native_turns(messages: list[Json], turns: list[tuple[Json, list[Json] | None]]) -> None:
    """litellm would reorder a turn's own blocks, and drop its calls and citations."""
    remaining = iter(turns)
    for message in messages:
        if message["role"] == "assistant":
            shares = blocks_by_turn(remaining, message["content"])
            message["content"] = [
                block for _, native, built in shares for block in (_replayed(native, built) if native else built)
            ]
            _drop_loose_ends(message["content"], is_last=message is messages[-1])
    messages[:] = [message for message in messages if message["content"]]
    if messages[-1]["role"] == "assistant" and (last := messages[-1]["content"][-1])["type"] == "text":
        last["text"] = last["text"].rstrip()  # a turn to go on from may not end in white space


def _drop_loose_ends(blocks: list[Json], *, is_last: bool) -> None:
    """A turn may not end in thinking, nor in a paused search unless the request is to resume that."""
    awaited = is_last or any(block["type"] == "tool_use" for block in blocks)
    while blocks and blocks[-1]["type"] in (_THINKING if awaited else (*_THINKING, "server_tool_use")):
        blocks.pop()


def _replayed(native: list[Json], built: list[Json]) -> list[Json]:
    fitted = ({"id": block["id"], "name": block["name"]} for block in built if block["type"] == "tool_use")
    blocks = [
        block | next(fitted) if block["type"] == "tool_use" else block
        for block in native
        if block["type"] != "text" or block["text"].strip()
    ]
    marks = [block["cache_control"] for block in built if "cache_control" in block]
    if marks and (end := last_markable(blocks)):
        end["cache_control"] = marks[-1]
    return blocks


def _resumes_a_turn_that_never_thought(messages: list[Json]) -> bool:
    """Such as one that another service began. With a budget, Claude refuses to start thinking in mid-turn."""
    return messages[-1]["content"][-1]["type"] == "tool_result" and not any(
        block["type"] in _THINKING for message in messages for block in message["content"]
    )
