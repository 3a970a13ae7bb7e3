"""What the door asks of each wire."""

from __future__ import annotations

import os
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from litellm.litellm_core_utils.prompt_templates.mid_conversation_system import place_mid_conversation_system

from exarch.errors import ConfigError
from exarch.types.schema import Schema, subschemas
from exarch.wire.decoder import Decoder
from exarch.wire.registry import decoder_for
from exarch.wire.target import Target

Json = dict[str, Any]
IMAGES = frozenset({"image/png", "image/jpeg", "image/gif", "image/webp"})
PDF = "application/pdf"
STAND_IN: list[Json] = [{"role": "user", "content": "…"}]
"""The transcript that litellm builds an envelope around."""
_RUN = uuid.uuid4().hex


def process_key() -> str:
    """Steers this process's requests to one implicit prompt cache."""
    return f"exarch-{_RUN[:16]}-{os.getpid()}"


@dataclass
class Ask:
    """A request without its transcript. It is a private copy, since litellm changes what it is given."""

    system: str
    tools: list[Json]
    search: bool
    schema: Schema | None
    options: Json
    """OpenAI-style parameters, the tuning's among them."""
    replays: bool

    def put_schema_in_prompt(self) -> None:
        if self.schema:
            self.system = f"{self.system}\n\n{self.schema.instruction}".lstrip()

    def response_format(self) -> Json | None:
        if not self.schema:
            return None
        described = {"name": self.schema.name, "schema": self.schema.json, "strict": self.schema.strict}
        return {"type": "json_schema", "json_schema": described}


@dataclass
class Envelope:
    body: Json
    """All of the body but the transcript. What it has under the wire's `field` goes before that."""
    headers: dict[str, str] = field(default_factory=dict)


class Wire(ABC):
    """litellm builds each piece. A subclass adds only what litellm gets wrong or drops."""

    field: ClassVar[str]
    """Where the transcript goes in the body."""
    config: ClassVar[Any]
    media: ClassVar[frozenset[str]] = IMAGES | {PDF}
    hoists_system: ClassVar[bool] = True
    takes_reasoning_text: ClassVar[bool] = False
    takes_completion_tokens: ClassVar[bool] = False
    """`max_completion_tokens` is not just another name for `max_tokens` here."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.family = target.model.rpartition("/")[2]
        """The model's name as litellm is told it. It would take a prefix for a provider, and may go and sign in."""

    @property
    @abstractmethod
    def path(self) -> str: ...

    @abstractmethod
    def envelope(self, ask: Ask) -> Envelope: ...

    @abstractmethod
    def convert(self, exchange: list[Json], native: list[Json] | None) -> list[Json]:
        """The wire's items for an assistant turn, if any, and the messages up to the next one.

        `native` stands in for that turn. The result must not depend on the rest of the transcript.
        """

    def decoder(self) -> Decoder:
        return decoder_for(self.target)

    def finish(self, items: list[Json]) -> None:  # noqa: B027
        """Adjust the transcript's last two items, which are always among these."""

    def mapped(self, options: Json, map_params: Callable[[Json], Json]) -> Json:
        """litellm's mapping of `options`, refusing any that it would drop."""
        for name, value in options.items():
            if name != "reasoning_effort" and not map_params({name: value, "tools": []}).keys() - {"tools"}:
                raise self.unsupported(name)
        return map_params(options)

    def unsupported(self, name: str) -> ConfigError:
        return ConfigError(
            f"{name} cannot be sent to {self.target.model} on the {self.target.protocol} wire. Leave it out."
        )


def with_system_as_user(exchange: list[Json]) -> list[Json]:
    """For a wire with no system role inside a transcript. litellm moves `system` messages, but not `developer` ones."""
    if all(message["role"] not in ("system", "developer") for message in exchange):
        return exchange
    renamed = [message | {"role": "system"} if message["role"] == "developer" else message for message in exchange]
    return list(place_mid_conversation_system(renamed, supports_mid_conversation_system=False))


def merge(body: Json, extra: Mapping[str, Any]) -> None:
    for key, value in extra.items():
        if isinstance(value, Mapping) and isinstance(body.get(key), dict):
            body[key] = dict(body[key])
            merge(body[key], value)
        else:
            body[key] = value


def is_recursive(schema: Json) -> bool:
    definitions = schema.get("$defs") or schema.get("definitions") or {}
    needs = {
        name: {node["$ref"].rpartition("/")[2] for node in subschemas(definition) if "$ref" in node}
        for name, definition in definitions.items()
    }
    while leaves := [name for name, needed in needs.items() if not needed & needs.keys()]:
        for name in leaves:
            del needs[name]
    return bool(needs) or any(node.get("$ref") == "#" for node in subschemas(schema))
