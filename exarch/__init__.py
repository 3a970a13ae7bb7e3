"""A blocking client for language models: honest replies, typed faults, shared limits and true costs.

import exarch
print(exarch.ask("Why is the sky blue?", model="claude-sonnet-5-5"))
"""

# Names load on first use, so that importing exarch costs a program nothing.
from exarch.version import VERSION as __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from exarch.accounts.store import credential_files
    from exarch.accounts.wallet import Wallet
    from exarch.api import ask, connect, limits, login, logout, models, providers
    from exarch.batch.run import Run
    from exarch.bureau import Bureau
    from exarch.cancel import Cancel
    from exarch.chat.conversation import Chat
    from exarch.compat import completion
    from exarch.completer import Choice
    from exarch.deltas import Retry, Say, Think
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
    from exarch.files import App
    from exarch.messages import Request
    from exarch.provider import Provider
    from exarch.reply import Reply, StopReason, ToolCall
    from exarch.roles import Roles
    from exarch.tuning import RetryPolicy, Timeouts, Tuning
    from exarch.usage import Usage, humanize_tokens

__all__ = [
    "ApiError", "App", "Bureau", "Cancel", "CancelledError", "Chat", "Choice", "ConfigError", "ContextOverflowError",
    "ExarchError", "Fault", "InputError", "InvalidReplyError", "Provider", "ProviderError", "RefusedError", "Reply",
    "Request", "Retry", "RetryPolicy", "Roles", "Run", "Say", "StopReason", "Think", "Timeouts", "ToolCall",
    "TransientError", "TruncatedError", "Tuning", "Usage", "Wallet", "__version__", "ask", "completion", "connect",
    "credential_files", "humanize_tokens", "limits", "login", "logout", "models", "providers",
]  # fmt: skip

_HOMES = {
    "accounts.store": "credential_files",
    "accounts.wallet": "Wallet",
    "api": "ask connect limits login logout models providers",
    "batch.run": "Run",
    "bureau": "Bureau",
    "cancel": "Cancel",
    "chat.conversation": "Chat",
    "compat": "completion",
    "completer": "Choice",
    "deltas": "Retry Say Think",
    "errors": " ".join(name for name in __all__ if name.endswith("Error")),
    "faults.fault": "Fault",
    "files": "App",
    "messages": "Request",
    "provider": "Provider",
    "reply": "Reply StopReason ToolCall",
    "roles": "Roles",
    "tuning": "RetryPolicy Timeouts Tuning",
    "usage": "Usage humanize_tokens",
}

if not TYPE_CHECKING:  # or type checkers would accept any name

    def __getattr__(name):
        from importlib import import_module

        if name == "testing":
            return import_module("exarch.testing")
        for home, names in _HOMES.items():
            if name in names.split():
                return globals().setdefault(name, getattr(import_module(f"exarch.{home}"), name))
        raise AttributeError(f"module 'exarch' has no attribute {name!r}")

    def __dir__():
        return __all__
