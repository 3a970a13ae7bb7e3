"""Loopback stand-ins for the vendors' Batch APIs, with the shapes that they were recorded to have."""

from tests.support.batch_apis.anthropic import AnthropicBatches
from tests.support.batch_apis.gemini import GeminiBatches
from tests.support.batch_apis.openai import OpenAiBatches

_STAND_INS = {"anthropic": AnthropicBatches, "gemini": GeminiBatches}


def batch_vendor(protocol):
    return _STAND_INS.get(protocol, OpenAiBatches)(protocol)
