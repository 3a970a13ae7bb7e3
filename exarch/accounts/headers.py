"""Headers that the user adds to requests. A value is as secret as a key, so no message here quotes one."""

import re
from collections.abc import Iterable, Mapping
from string import Template

from exarch.errors import ConfigError
from exarch.types.secret import LONGEST_KEY, Secret

Headers = tuple[tuple[str, Secret], ...]
MOST_HEADERS = 100
_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]{1,256}")
_FRAMING = ("content-length", "transfer-encoding", "connection", "accept-encoding", "content-encoding")
_LISTS = ("anthropic-beta",)
"""A request may need its own items in these as well."""


def checked_headers(headers: object) -> Headers:
    if headers is None:
        return ()
    if not isinstance(headers, Mapping) or len(headers) > MOST_HEADERS:
        raise ConfigError(f"headers takes up to {MOST_HEADERS} names, each with its text, such as X-Title and mine.")
    if len({str(name).lower() for name in headers}) < len(headers):
        raise ConfigError("headers names one header twice, in different letter case.")
    return tuple(_checked(name, value) for name, value in headers.items())


def _checked(name: object, value: object) -> tuple[str, Secret]:
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise ConfigError("A header's name takes letters, digits and hyphens, with no space or colon.")
    if name.lower() in _FRAMING:
        raise ConfigError(f"The header {name} is exarch's own to set. Leave it out.")
    if not (isinstance(value, str) and len(value) <= LONGEST_KEY and (secret := Secret.read(value))):
        raise ConfigError(f"The header {name} must be printable ASCII text, not blank, and at most 16 KB.")
    return name, secret


def variables_in(templates: Headers) -> list[str]:
    """The variables that a declaration's headers name, as `$NAME` or `${NAME}`."""
    for name, value in templates:
        if not Template(value.reveal()).is_valid():
            raise ConfigError(f"The header {name} has a $ that starts no variable's name. Write $$ for a dollar sign.")
    return [variable for _, value in templates for variable in Template(value.reveal()).get_identifiers()]


def filled_in(templates: Headers, environment: Mapping[str, str]) -> Headers:
    values = {variable: environment.get(variable, "").strip() for variable in variables_in(templates)}
    if unset := [variable for variable, value in values.items() if not value]:
        raise ConfigError(f"The endpoint's headers need {' and '.join(unset)}. Set it in the environment.")
    return tuple(_checked(name, Template(value.reveal()).substitute(values)) for name, value in templates)


def from_variables(sources: Iterable[tuple[str, str | None]], environment: Mapping[str, str]) -> Headers:
    """As a vendor's SDK reads them: a variable holds one named header, or else lines of `Name: value`."""
    found: list[tuple[str, Secret]] = []
    for variable, name in sources:
        if text := environment.get(variable, "").strip():
            lines = [f"{name}:{text}"] if name else [line for line in text.split("\n") if ":" in line]
            try:
                found += (_checked(line.partition(":")[0].strip(), line.partition(":")[2]) for line in lines)
            except ConfigError as error:
                raise ConfigError(f"{variable}: {error}") from None
    return tuple(found)


def merged(headers: Mapping[str, str], extra: Headers) -> dict[str, str]:
    by_name = {name.lower(): (name, value) for name, value in headers.items()}
    for name, secret in extra:
        folded, value = name.lower(), secret.reveal()
        if folded in _LISTS and folded in by_name:
            value = ",".join(dict.fromkeys(item.strip() for item in f"{by_name[folded][1]},{value}".split(",")))
        by_name[folded] = (name, value)
    return dict(by_name.values())
