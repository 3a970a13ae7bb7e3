"""config.toml: the endpoints that a person declared. No message here quotes a value, which might be a key."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from exarch import files
from exarch.accounts.address import checked_url
from exarch.accounts.identity import declared_name
from exarch.accounts.service import Key, Keyless, Service, checked_protocol, key_variable
from exarch.accounts.table import BUILT_IN, declared_service
from exarch.errors import ConfigError

VERSION = 1
LARGEST = 1024 * 1024
_FIELDS = ("url", "protocol", "key")


def read_text(path: Path) -> str:
    with files.explained(f"read {path}"):
        try:
            with path.open("rb") as file:
                data = file.read(LARGEST + 1)
        except (FileNotFoundError, NotADirectoryError):
            return ""
    if len(data) > LARGEST:
        raise ConfigError(f"{path} is larger than {LARGEST >> 20} MB, so it is not a list of endpoints.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass  # raised below, so that the error does not keep the file's bytes
    raise ConfigError(f"{path} is not UTF-8, as TOML must be. Save it again as UTF-8.")


def load_declared(path: Path) -> tuple[Service, ...]:
    text = read_text(path)
    try:
        return _services(_parsed(text))
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None


def declare(name: str, url: object, protocol: object, *, keyless: bool, among: Iterable[Service]) -> Service:
    """One checked declaration, which shares neither name nor key with any of `among`."""
    checked, variable = declared_name(name), key_variable(name)
    for other in (*BUILT_IN, *among):
        if other.name.casefold() == name.casefold():
            raise ConfigError(f"There is already an endpoint named {other.name!r}. Remove it, or choose another name.")
        if not keyless and isinstance(other.auth, Key) and variable in other.auth.variables:
            raise ConfigError(
                f"The name {name!r} would read its key from {variable}, which holds {other.name}'s. Choose another."
            )
    auth = Keyless() if keyless else Key((variable,))
    return declared_service(checked, checked_url(url), checked_protocol(protocol), auth)


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r"\((at [\w, ]+)\)$", str(error))
        twice = re.match(r"Cannot (?:declare|overwrite)", str(error))
    cause = "Something is set twice." if twice else 'Put text in straight quotes, as in url = "http://…".'
    raise ConfigError(f"it is not valid TOML {place[1] if place else 'as written'}. {cause}")


def _folded(table: Mapping[str, Any], allowed: Iterable[str], where: str) -> dict[str, Any]:
    folded = {name.strip().lower(): value for name, value in table.items()}
    if len(folded) < len(table):
        raise ConfigError(f"{where} has a setting twice, in different letter case.")
    for name in folded.keys() - set(allowed):
        shown = repr(name) if re.fullmatch(r"[a-z_-]{1,16}", name) else "a setting"
        raise ConfigError(f"{where} has {shown}, which is unknown. It takes: {', '.join(allowed)}.")
    return folded


def _services(document: dict[str, Any]) -> tuple[Service, ...]:
    document = _folded(document, ("services", "version"), "the file")
    if document.get("version", VERSION) != VERSION:
        raise ConfigError(f"its version is not {VERSION}, the only one that this exarch reads. Upgrade exarch.")
    tables = document.get("services", {})
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise ConfigError("each endpoint needs its own heading, such as [services.lab].")
    services: list[Service] = []
    for name, table in tables.items():
        try:
            services.append(_service(name, _folded(table, _FIELDS, "it"), services))
        except ConfigError as error:
            raise ConfigError(f"in the service {name!r}: {error}") from None
    return tuple(services)


def _service(name: str, fields: dict[str, Any], among: list[Service]) -> Service:
    if "url" not in fields:
        raise ConfigError('it has no url. Add one, such as url = "http://127.0.0.1:8080/v1".')
    if "key" in fields and str(fields["key"]).strip().lower() != "none":
        raise ConfigError(
            f'key may only be "none". Delete the line, then set {key_variable(name)} or run `exarch providers set-key`.'
        )
    return declare(name, fields["url"], fields.get("protocol", "openai"), keyless="key" in fields, among=among)


def with_service(text: str, service: Service) -> str:
    """The file's text with one more declaration, and every comment kept."""
    import tomlkit

    document = tomlkit.parse(text or f"version = {VERSION}\n")
    heading = _services_heading(document)
    inline = isinstance(document.setdefault(heading, tomlkit.table(is_super_table=True)), tomlkit.items.InlineTable)
    table = tomlkit.inline_table() if inline else tomlkit.table()
    table.update({"url": service.url, "protocol": service.protocol})
    if isinstance(service.auth, Keyless):
        table["key"] = "none"
    document[heading][service.name] = table
    return _verified(tomlkit.dumps(document))


def without_service(text: str, name: str) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    # To tomlkit, the comments above the next heading are the tail of this table, and would go with it.
    tail = re.search(
        r"(?:^[ \t]*(?:#.*)?\r?\n)*\Z", document[_services_heading(document)][name].as_string(), re.MULTILINE
    )
    if tail and "#" in tail[0] and (place := text.find(tail[0], text.find(name))) > 0:
        before, after = text[:place], text[place:]
        return _verified(without_service(before, name) + after)
    del document[_services_heading(document)][name]
    return _verified(tomlkit.dumps(document))


def _services_heading(document: Iterable[str]) -> str:
    return next((key for key in document if key.lower() == "services"), "services")


def _verified(text: str) -> str:
    _services(_parsed(text))
    return text
