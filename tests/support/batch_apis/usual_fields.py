"""What the vendors put in every result besides the answer and its counts. A client has to parse it all."""

_NO_TOKENS = {"image_tokens": 0, "text_tokens": 0}
_RESPONSES = {
    **dict.fromkeys(("error", "incomplete_details", "instructions", "max_output_tokens", "max_tool_calls", "user")),
    **dict.fromkeys(("moderation", "previous_response_id", "prompt_cache_key", "safety_identifier")),
    "background": False,
    "billing": {"payer": "developer"},
    "completed_at": 2,
    "store": False,
    "metadata": {},
    "temperature": 1.0,
    "top_p": 1.0,
    "top_logprobs": 0,
    "frequency_penalty": 0.0,
    "presence_penalty": 0.0,
    "tools": [],
    "tool_choice": "auto",
    "parallel_tool_calls": True,
    "truncation": "disabled",
    "service_tier": "default",
    "prompt_cache_retention": "in_memory",
    "reasoning": {"context": "current_turn", "effort": "medium", "mode": "standard", "summary": None},
    "text": {"format": {"type": "text"}, "verbosity": "medium"},
    "tool_usage": {
        "image_gen": {
            "input_tokens": 0,
            "output_tokens": 0,
            "total_tokens": 0,
            "input_tokens_details": _NO_TOKENS,
            "output_tokens_details": _NO_TOKENS,
        },
        "web_search": {"num_requests": 0},
    },
}
_RESPONSES_USAGE = {
    "input_tokens_details": {"cache_write_tokens": 0, "cached_tokens": 0},
    "output_tokens_details": {"reasoning_tokens": 0},
}
_ANTHROPIC_USAGE = {
    "cache_creation_input_tokens": 0,
    "cache_read_input_tokens": 0,
    "service_tier": "batch",
    "inference_geo": "not_available",
    "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0},
}


def with_usual_fields(protocol, body):
    if protocol == "openai-responses":
        return _RESPONSES | body | {"usage": body["usage"] | _RESPONSES_USAGE}
    if protocol == "anthropic":
        return body | {"stop_details": None, "usage": body["usage"] | _ANTHROPIC_USAGE}
    if protocol == "gemini":
        details = [{"modality": "TEXT", "tokenCount": body["usageMetadata"]["promptTokenCount"]}]
        body["usageMetadata"] |= {"promptTokensDetails": details, "serviceTier": "standard"}
    return body
