"""All that a request's shape depends on, besides the request."""

import re
from dataclasses import dataclass

from exarch.accounts.service import Dialect, Protocol
from exarch.types.settings import Tuning

_OPENAIS = re.compile(r"(?:openai/)?(?:gpt-|o)\d")
LEAST_OUTPUT_CAP = 16
"""On OpenAI's Responses."""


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
    place: tuple[tuple[str, str], ...] = ()
    """Facts of a cloud's address that a request's path needs, such as its `api-version`."""
    omitted: tuple[str, ...] = ()
    """Fields that exarch adds by itself, and that this server has refused."""

    @property
    def is_openais_model(self) -> bool:
        return bool(_OPENAIS.match(self.family or self.model))

    def takes(self, field: str) -> bool:
        return field not in self.omitted and field not in self.dialect.refuses
