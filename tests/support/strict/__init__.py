"""What each vendor refuses in a request: by its SDK's types, its guides, and public reports of its errors.

A model that is not the vendor's own, such as `test-model`, is on a server that copies the wire. That server keeps the
wire's rules, but may have fields of its own.
"""

from tests.support.strict import anthropic, gemini, openai
from tests.support.strict.sdk_types import RefusalError, load

__all__ = ["error_body", "load", "refusal"]
_CHECKS = {
    "openai": openai.check_chat,
    "openai-responses": openai.check_responses,
    "anthropic": anthropic.check,
    "gemini": gemini.check,
}


def refusal(protocol, body, model=None, *, headers=None, host=None):
    """The vendor's complaint, or None. `host` names a service on Chat Completions that has rules of its own."""
    try:
        _CHECKS[protocol](body, model or body.get("model") or "", headers=headers, host=host)
    except RefusalError as error:
        return str(error)
    return None


def error_body(protocol, message):
    """The body of the vendor's 400."""
    if protocol == "gemini":
        return {"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}
    error = {"type": "invalid_request_error", "message": message}
    return {"type": "error", "error": error} if protocol == "anthropic" else {"error": error | {"code": None}}
