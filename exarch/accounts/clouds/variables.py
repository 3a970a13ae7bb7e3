"""Reading a cloud's settings from the environment."""

import re
from collections.abc import Mapping
from dataclasses import replace

from exarch.accounts.address import checked_url
from exarch.accounts.service import Service
from exarch.errors import ConfigError


def first_set(environ: Mapping[str, str], *variables: str) -> tuple[str, str]:
    """The first variable that has a value, and that value. Both are empty if none has."""
    return next(((name, text) for name in variables if (text := environ.get(name, "").strip())), ("", ""))


def address_in(environ: Mapping[str, str], *variables: str) -> str:
    variable, text = first_set(environ, *variables)
    try:
        return text and checked_url(text)
    except ConfigError as error:
        raise ConfigError(f"{variable} holds no address. {error}") from None


def moved(service: Service, environ: Mapping[str, str], *variables: str) -> Service:
    """`service` at the address that it was given, or that a variable gives. A saved key is not sent to the latter."""
    if service.url:
        return replace(service, url=checked_url(service.url))
    if not (url := address_in(environ, *variables)):
        return service
    return replace(service, url=url, moved_by=first_set(environ, *variables)[0], saved_as=f"{service.name} at {url}")


def host_label(source: str, text: str, example: str) -> str:
    """A region or a resource's name. It becomes part of a host that is sent the credential."""
    if not re.fullmatch(r"[a-z0-9-]{0,63}", text := text.lower()):
        raise ConfigError(f"{source} must be a name such as {example}, with only letters, digits and hyphens.")
    return text
