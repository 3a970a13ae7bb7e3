import copy
import socket

import pytest

import exarch.litellm as drop_in
from tests.support.vendor import MODEL

ADDRESSES = {
    "OPENAI_BASE_URL": "/openai/v1",
    "ANTHROPIC_API_BASE": "/anthropic",
    "GEMINI_API_BASE": "/gemini/v1beta",
    "DEEPSEEK_API_BASE": "/deepseek/v1",
    "GROQ_API_BASE": "/groq/v1",
}
MODELS = (MODEL, "gpt-4o", "gpt-4o-mini", "o3-mini", "claude-sonnet-4-5", "gemini-2.5-flash", "deepseek-chat")


def settings():
    import litellm

    plain = (type(None), bool, int, float, str, list, dict)
    chosen = {name: value for name, value in vars(litellm).items() if type(value) in plain and name[:2] != "__"}
    return {name: copy.copy(value) if "callback" in name else value for name, value in chosen.items()}


@pytest.fixture
def reset_settings():
    """litellm's settings are the process's."""
    before = settings()

    def reset():
        for name, value in before.items():
            setattr(drop_in, name, copy.copy(value) if "callback" in name else value)

    yield reset
    reset()


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """litellm goes to a vendor's own address whenever it does not read the variable that a test has set."""
    look_up = socket.getaddrinfo

    def guarded(host, *rest, **options):
        assert host in ("127.0.0.1", b"127.0.0.1"), f"a request was about to go to {host}"
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture(autouse=True)
def keys(vendor, monkeypatch, reset_settings):
    vendor.models = [{"id": model} for model in MODELS]
    for variable in ADDRESSES:
        name = variable.partition("_")[0]
        monkeypatch.setenv(f"{name}_API_KEY", f"key-of-{name.lower()}")
        for suffix in ("API_BASE", "BASE_URL"):
            monkeypatch.delenv(f"{name}_{suffix}", raising=False)
    for variable in ("LITELLM_OFFLINE_MODE", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"):
        monkeypatch.setenv(variable, "true")


@pytest.fixture
def gateway(vendor, monkeypatch, keys):
    """The variables that lead litellm, and exarch, to the stand-in."""
    for variable, path in ADDRESSES.items():
        monkeypatch.setenv(variable, vendor.origin + path)
