"""Options that each wire spells in its own way. It is recorded as programs.py is, with the same PYTHONPATH."""

import os
import tempfile
from pathlib import Path

import exarch

CASSETTE = Path(__file__).with_suffix(".yaml")
MODELS = {
    "openai": "my-model",
    "openai-responses": "gpt-6-luna",
    "anthropic": "claude-haiku-4-5",
    "gemini": "gemini-2.5-flash",
}


def tide(port: str) -> str:
    """High water at a port."""
    return port


def steerings(protocol):
    """The keywords of `ask`. No two are the same request."""
    named = {"type": "function", "function": {"name": "tide"}}
    yield from ({"tools": [tide], "options": {"tool_choice": choice}} for choice in ("auto", "none", "required", named))
    if protocol != "openai-responses":
        yield from ({"options": {"stop": stop}} for stop in ("END", ["A", "B"]))
    if protocol != "openai":
        yield {"search": True}
    if protocol in ("anthropic", "gemini"):
        yield from ({"options": {"thinking": {"type": "enabled", "budget_tokens": n}}} for n in (1024, 2000))
    yield {}


def _record():
    from exarch.testing import use_cassette
    from tests.support.vendor import Vendor

    os.environ["EXARCH_HOME"] = tempfile.mkdtemp()
    with Vendor() as vendor, use_cassette(CASSETTE, "all"):
        vendor.models = [{"id": model} for model in MODELS.values()]
        for protocol, model in MODELS.items():
            for number, keywords in enumerate(steerings(protocol)):
                vendor.answer(str(number))
                exarch.connect(model, url=vendor.url, protocol=protocol).ask("Go", **keywords)


if __name__ == "__main__":
    _record()
