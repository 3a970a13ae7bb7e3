"""What a service means by an error, as litellm's typed exceptions for that service have it."""

import json

from exarch.faults.complaint import Complaint
from exarch.faults.verdict import Meaning
from exarch.types.cancel import Cancel
from exarch.wire import loader
from exarch.wire.target import Target

_PROVIDER_OF_WIRE = {"anthropic": "anthropic", "gemini": "gemini", "bedrock": "bedrock"}


def meaning_of(target: Target, cancel: Cancel, complaint: Complaint) -> Meaning | None:
    """Its rate limits, timeouts and statuses are passed over: it guesses those from words, against the real status."""
    if not (complaint.text or complaint.names):
        return None
    loader.load(cancel)
    from litellm import exceptions
    from litellm.litellm_core_utils.exception_mapping_utils import exception_type
    from litellm.llms.base_llm.chat.transformation import BaseLLMException

    meanings: dict[type[Exception], Meaning] = {
        exceptions.ContextWindowExceededError: "overflow",
        exceptions.ContentPolicyViolationError: "filtered",
        exceptions.AuthenticationError: "credentials",
        exceptions.NotFoundError: "model",
    }
    fields = {"message": complaint.words, "type": complaint.type, "code": complaint.code}
    body = json.dumps({"error": fields}, ensure_ascii=False)
    for provider in dict.fromkeys(filter(None, (target.adapter, _PROVIDER_OF_WIRE.get(target.protocol, "openai")))):
        try:  # not under its real name, whose prefix litellm might take for a provider to sign in to
            exception_type("model", BaseLLMException(400, body), provider)
        except Exception as typed:
            if meaning := next((meaning for kind, meaning in meanings.items() if isinstance(typed, kind)), None):
                return meaning
    return None
