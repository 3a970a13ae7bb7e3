"""A blocking client for language models: honest replies, typed faults, shared limits and true costs.

import exarch
print(exarch.ask("Why is the sky blue?", model="claude-sonnet-5-5"))
"""

# Names load on first use, so that importing exarch costs a program nothing.
from exarch._util.version import VERSION as __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from exarch.accounts.store import credential_files
    from exarch.accounts.wallet import Wallet
    from exarch.api import ask, connect, limits, login, logout, models, providers
    from exarch.batch.outputs.loading import load
    from exarch.batch.outputs.run import Run
    from exarch.bureau import Bureau
    from exarch.chat.conversation import Chat
    from exarch.errors import (
        ApiError,
        CancelledError,
        ConfigError,
        ContextOverflowError,
        ExarchError,
        InputError,
        InvalidReplyError,
        ProviderError,
        RefusedError,
        TransientError,
        TruncatedError,
    )
    from exarch.faults.fault import Fault
    from exarch.litellm import completion
    from exarch.provider import Provider
    from exarch.selection.roles import Roles
    from exarch.transport.base import HttpRequest, HttpResponse, Transport
    from exarch.types.app import App
    from exarch.types.cancel import Cancel
    from exarch.types.completer import Choice
    from exarch.types.deltas import Retry, Say, Think
    from exarch.types.price import Price
    from exarch.types.reply import Reply, StopReason, ToolCall
    from exarch.types.request import Request
    from exarch.types.settings import RetryPolicy, Timeouts, Tuning
    from exarch.types.usage import Usage, humanize_tokens

__all__ = [
    "ApiError", "App", "Bureau", "Cancel", "CancelledError", "Chat", "Choice", "ConfigError", "ContextOverflowError",
    "ExarchError", "Fault", "HttpRequest", "HttpResponse", "InputError", "InvalidReplyError", "Price", "Provider",
    "ProviderError", "RefusedError", "Reply", "Request", "Retry", "RetryPolicy", "Roles", "Run", "Say", "StopReason",
    "Think", "Timeouts", "ToolCall", "TransientError", "Transport", "TruncatedError", "Tuning", "Usage", "Wallet",
    "__version__", "ask", "completion", "connect", "credential_files", "humanize_tokens", "limits", "load", "login",
    "logout", "models", "providers",
]  # fmt: skip

_HOMES = {
    "accounts.store": "credential_files",
    "accounts.wallet": "Wallet",
    "api": "ask connect limits login logout models providers",
    "batch.outputs.loading": "load",
    "batch.outputs.run": "Run",
    "bureau": "Bureau",
    "types.cancel": "Cancel",
    "chat.conversation": "Chat",
    "litellm": "completion",
    "types.completer": "Choice",
    "types.deltas": "Retry Say Think",
    "errors": " ".join(name for name in __all__ if name.endswith("Error")),
    "faults.fault": "Fault",
    "types.app": "App",
    "types.request": "Request",
    "provider": "Provider",
    "transport.base": "HttpRequest HttpResponse Transport",
    "types.price": "Price",
    "types.reply": "Reply StopReason ToolCall",
    "selection.roles": "Roles",
    "types.settings": "RetryPolicy Timeouts Tuning",
    "types.usage": "Usage humanize_tokens",
}

if not TYPE_CHECKING:  # or type checkers would accept any name

    def __getattr__(name):
        from importlib import import_module

        from exarch._util.collector import collector_paused

        if name == "testing":
            return import_module("exarch.testing")
        for home, names in _HOMES.items():
            if name in names.split():
                with collector_paused():
                    return globals().setdefault(name, getattr(import_module(f"exarch.{home}"), name))
        raise AttributeError(f"module 'exarch' has no attribute {name!r}")

    def __dir__():
        return __all__
