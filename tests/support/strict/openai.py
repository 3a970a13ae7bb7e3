"""OpenAI's two wires, and the hosts that copy Chat Completions."""

import json
import re

from tests.support.strict import schemas
from tests.support.strict.sdk_types import check_type, require

_OWN = re.compile(r"(?:ft:)?(?:gpt-\d|o\d|chatgpt-)")
_REASONS = re.compile(r"o\d|gpt-[5-9]")
_MISTRALS = re.compile(r"(?:open-)?(?:mi[sx]|minis|magis|codes|devs|pix)tral")
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_REFUSED_BY_HOST = {
    "groq": {"prompt_cache_key", "reasoning_content"},
    "mistral": {"stream_options", "max_completion_tokens", "reasoning_content", "seed", "user", "logprobs"},
    "fireworks": {"reasoning_details", "cache_control"},
    "cerebras": {"reasoning_content"},
    "vllm": {"thinking_blocks"},
}
_ID_PREFIXES = {"message": "msg", "function_call": "fc", "reasoning": "rs"}


def check_chat(body, model, *, headers=None, host=None):
    own = bool(_OWN.match(model)) and host in (None, "openai", "azure")
    check_type(body if own else _without_hosts_own(body), "chat", open_depth=0 if own else 3)
    messages = body["messages"]
    require(messages, "messages: an empty array is too short.")
    ids = _check_chat_turns(messages)
    require(body.get("stream") or "stream_options" not in body, "'stream_options' is only allowed when 'stream' is on.")
    require(body.get("logprobs") or "top_logprobs" not in body, "'top_logprobs' is only allowed when 'logprobs' is on.")
    if not body.get("tools"):
        require(
            not body.keys() & {"tools", "tool_choice", "parallel_tool_calls"},
            "'tools' must be given, and not be empty.",
        )
    _check_tools([tool["function"] for tool in body.get("tools", ())], model)
    form = body.get("response_format", {})
    if form.get("type") == "json_schema":
        _check_format(form["json_schema"], model)
    elif form.get("type") == "json_object" and (own or host):
        require("json" in json.dumps(messages).lower(), "'messages' must contain the word 'json' in some form.")
    if own:
        require(all(len(each) <= 40 for each in ids), "A tool call's id is longer than 40 characters.")
        require(not (_REASONS.match(model) and "max_tokens" in body), "Use 'max_completion_tokens', not 'max_tokens'.")
    if host == "mistral" or _MISTRALS.match(model):
        require(
            all(re.fullmatch("[A-Za-z0-9]{9}", each) for each in ids),
            "A tool call id must be a-z, A-Z, 0-9, with a length of 9.",
        )
    if host == "deepseek" and body.get("tools") and body.get("thinking", {}).get("type") != "disabled":
        turns = [message for message in messages if message["role"] == "assistant"]
        require(all("reasoning_content" in turn for turn in turns), "The reasoning_content must be passed back.")
    if host == "zai":
        require(form.get("type") != "json_schema", "response_format: json_schema is not supported.")
    parts = [part for message in messages if isinstance(message.get("content"), list) for part in message["content"]]
    for holder in (body, *messages, *parts):
        refused = _REFUSED_BY_HOST.get(host, set()) & holder.keys()
        require(not refused, f"{sorted(refused)}: Extra inputs are not permitted")


def _without_hosts_own(body):
    """Hosts have efforts, tiers and ways to force a call that OpenAI lacks."""
    return {
        name: value for name, value in body.items() if name not in ("reasoning_effort", "service_tier", "tool_choice")
    }


def _check_chat_turns(messages):
    """The ids of all calls."""
    ids, unanswered = set(), set()
    for at, message in enumerate(messages):
        if message["role"] == "tool":
            require(
                message["tool_call_id"] in unanswered, f"messages.{at}: a tool message must answer a call before it."
            )
            unanswered.remove(message["tool_call_id"])
            continue
        require(not unanswered, f"messages.{at}: the calls {sorted(unanswered)} have no response.")
        require(message.get("content") or message.get("tool_calls"), f"messages.{at} has neither content nor calls.")
        require(message.get("tool_calls") != [], f"messages.{at}.tool_calls: an empty array is too short.")
        for call in message.get("tool_calls") or ():
            require(call["id"] and call["id"] not in ids, f"messages.{at}: duplicate tool call id {call['id']!r}.")
            require(_NAME.fullmatch(call["function"]["name"]), f"messages.{at}: a function's name is not valid.")
            ids.add(call["id"])
            unanswered.add(call["id"])
    require(not unanswered, f"The calls {sorted(unanswered)} have no response.")
    return ids


def check_responses(body, model, *, headers=None, host=None):
    own = bool(_OWN.match(model))
    items = body.get("input") if isinstance(body.get("input"), list) else []
    check_type(body, "responses", open_depth=not own)
    require(body.get("input"), "One of 'input' or 'previous_response_id' must be provided.")
    require(
        not own or (body.get("max_output_tokens") or 16) >= 16, "Invalid 'max_output_tokens': expected a value >= 16."
    )
    if model.startswith(("gpt-3", "gpt-4")):
        require(
            "reasoning.encrypted_content" not in body.get("include", ()), "Encrypted content is not supported here."
        )
    _check_items(items, stored=body.get("store", True), own=own)
    tools = [inner for tool in body.get("tools", ()) for inner in tool.get("tools", [tool])]
    _check_tools([tool for tool in tools if tool["type"] == "function"], model)
    if (form := body.get("text", {}).get("format", {})).get("type") == "json_schema":
        _check_format(form, model)
    elif form.get("type") == "json_object" and own:
        require("json" in json.dumps(body["input"]).lower(), "The input must contain the word 'json' in some form.")


def _check_items(items, *, stored, own):
    calls, outputs = set(), set()
    for at, item in enumerate(items):
        kind, call_id = item.get("type", "message"), item.get("call_id")
        if own and "id" in item:
            prefix = _ID_PREFIXES.get(kind, "")
            require(item["id"].startswith(prefix), f"input.{at}.id: expected an ID that begins with {prefix!r}.")
        if kind == "function_call":
            require(0 < len(call_id) <= 64, f"input.{at}.call_id must have 1 to 64 characters.")
            require(call_id not in calls, f"input.{at}: duplicate call_id {call_id!r}.")
            calls.add(call_id)
        elif kind == "function_call_output":
            require(call_id in calls - outputs, f"No tool call found for function call output with call_id {call_id}.")
            outputs.add(call_id)
        elif kind == "reasoning":
            require(
                stored or item.get("encrypted_content") or item.get("content"),
                "An item with that id was not found.",
            )
            following = items[at + 1] if at + 1 < len(items) else {"role": "user"}
            require(
                "id" not in item or following.get("role", "assistant") == "assistant",
                "A 'reasoning' item lacks its required following item.",
            )
        elif kind == "message":
            require(item["content"], f"input.{at}.content is empty.")
            if item["role"] == "assistant" and isinstance(item["content"], list):
                require(all(part["type"] != "input_text" for part in item["content"]), "Use 'output_text' here.")
    require(calls == outputs, f"No tool output found for function call {sorted(calls - outputs)}.")


def _check_tools(functions, model):
    for function in functions:
        require(_NAME.fullmatch(function["name"]), f"The tool name {function['name']!r} does not match the pattern.")
        if parameters := function.get("parameters"):
            schemas.check_openai(parameters, strict=function.get("strict"), fine_tuned=model.startswith("ft:"))


def _check_format(form, model):
    require(_NAME.fullmatch(form["name"]), f"The format's name {form['name']!r} does not match the pattern.")
    schemas.check_openai(form["schema"], strict=form.get("strict"), fine_tuned=model.startswith("ft:"))
