import pytest

from exarch.wire.anthropic.decoder import AnthropicDecoder
from exarch.wire.chat.decoder import ChatDecoder
from exarch.wire.gemini.decoder import GeminiDecoder
from exarch.wire.responses.decoder import ResponsesDecoder
from tests.support.asking import HELLO, ONCE
from tests.support.vendor import Answer
from tests.support.wires import frame

DECODERS = {
    "openai": ChatDecoder,
    "openai-responses": ResponsesDecoder,
    "anthropic": AnthropicDecoder,
    "gemini": GeminiDecoder,
}


@pytest.fixture
def read_whole():
    def read(protocol, body):
        decoder = DECODERS[protocol]()
        decoder.read_whole(body)
        return decoder

    return read


@pytest.fixture
def hear(vendor, bureau):
    def complete(protocol, *events, then="end"):
        vendor.answer(Answer([event if isinstance(event, bytes) else frame(event) for event in events], then=then))
        return vendor.connect(protocol, bureau=bureau, retry=ONCE).complete(HELLO)

    return complete
