"""litellm's classes are what shape each wire's body: a change to them is a change to what is sent."""

import json
import pkgutil

import pytest

from exarch import Request
from exarch.wire.registry import plain_adapter
from tests.support.asking import ADD, USER, call, result
from tests.support.transcripts import TARGETS

LITELLMS = {
    "chat": "openai.chat.gpt_transformation.OpenAIGPTConfig.transform_request",
    "mistral": "mistral.chat.transformation.MistralConfig.transform_request",
    "responses": "openai.responses.transformation.OpenAIResponsesAPIConfig.transform_responses_api_request",
    "anthropic": "anthropic.chat.transformation.AnthropicConfig.transform_request",
    "gemini": "gemini.chat.transformation.GoogleAIStudioGeminiConfig.transform_messages",
}


@pytest.mark.parametrize("name", LITELLMS)
def test_the_whole_transcript_goes_through_it(name, monkeypatch):
    path = f"litellm.llms.{LITELLMS[name]}"
    adapter = plain_adapter(TARGETS[name])
    original = pkgutil.resolve_name(path)
    monkeypatch.setattr(
        path, lambda *given, **named: json.loads(json.dumps(original(*given, **named)).replace("<", "<<"))
    )
    turn = {"role": "assistant", "content": "<two>", "tool_calls": [call()]}
    transcript = [{"role": "user", "content": "<one>"}, turn, result(content="<three>"), USER]
    body = adapter.build(Request(transcript, tools=[ADD])).body
    assert all(word in body for word in (b"<<one>", b"<<two>", b"<<three>"))
