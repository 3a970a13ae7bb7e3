"""All that a request's shape depends on, besides the request."""

from __future__ import annotations

from dataclasses import dataclass

from exarch.accounts.service import Dialect, Protocol
from exarch.types.settings import Tuning


@dataclass(frozen=True, slots=True)
class Target:
    protocol: Protocol
    model: str
    tuning: Tuning
    dialect: Dialect
    origin: str
    """Names this service and wire on the turns that they issue. Native blocks go back to their origin only."""
    via: tuple[str, ...] | None = None
    max_output: int | None = None
    shares_a_plan: bool = False
    enforces_schema: bool = True
    declared: bool = False
    """The server is the user's own choice, and may speak the wire loosely."""
    adapter: str | None = None
    """litellm's name for the service, such as `groq`, which picks its adapter class. None is the wire's usual one."""
    family: str | None = None
    """The model that requests are shaped for, where `model` is a name that hides it, such as a deployment's."""
