"""Changing one declaration in the text of config.toml, and nothing else that a person wrote there."""

import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import tomlkit

from exarch.accounts.declarations import VERSION, config_in
from exarch.accounts.service import Keyless, Service
from exarch.errors import ConfigError


def with_service(text: str, service: Service, typed_url: str) -> str:
    wanted = (*config_in(text).services, service)
    text = text if text.strip() else f"version = {VERSION}\n"
    document = tomlkit.parse(text)
    heading = _services_heading(document)
    fields: dict[str, Any] = {"url": typed_url.strip() if service.cloud else service.url, "protocol": service.protocol}
    if isinstance(service.auth, Keyless):
        fields["key"] = "none"
    if service.headers:
        fields["headers"] = tomlkit.inline_table()
        fields["headers"].update({name: value.reveal() for name, value in service.headers})
    if isinstance(document.get(heading), tomlkit.items.InlineTable):
        document[heading][service.name] = fields
        return _verified(tomlkit.dumps(document), wanted)
    addition = ("\n" if text.endswith("\n") else "\n\n") + tomlkit.dumps({heading: {service.name: fields}})
    return _verified(text + (addition.replace("\n", "\r\n") if "\r\n" in text else addition), wanted)


def without_service(text: str, name: str) -> str:
    wanted = [service for service in config_in(text).services if service.name != name]
    document = tomlkit.parse(text)
    heading = _services_heading(document)
    # By lines, since to tomlkit the comments above the next heading are this table's, and would go with it.
    kept, inside = [], False
    for line in re.split(r"(?<=\n)", text):
        if line.lstrip().startswith("["):
            with suppress(tomllib.TOMLDecodeError):
                inside = _belongs_to(name, tomllib.loads(line))
        if not inside or line.strip()[:1] in ("", "#"):
            kept.append(line)
    if "".join(kept) != text:
        return _verified("".join(kept), wanted)
    del document[heading][name]  # it has no heading of its own
    return _verified(tomlkit.dumps(document), wanted)


def _belongs_to(name: str, heading: dict[str, Any]) -> bool:
    """Whether a parsed heading is the endpoint's own, or that of its headers or prices."""
    ((section, inside),) = heading.items()
    return isinstance(inside, dict) and any(
        each == name or (section.lower() == "prices" and each.casefold() == name.casefold()) for each in inside
    )


def _services_heading(document: Iterable[str]) -> str:
    return next((key for key in document if key.strip().lower() == "services"), "services")


def _verified(text: str, wanted: Iterable[Service]) -> str:
    try:
        if set(config_in(text).services) == set(wanted):
            return text
        reason = "its layout is unusual."
    except ConfigError as error:
        reason = str(error)
    raise ConfigError(f"config.toml was left as it is, since the change would spoil it: {reason} Edit it by hand.")
