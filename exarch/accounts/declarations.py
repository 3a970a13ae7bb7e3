"""config.toml: the endpoints and prices that a person declared. No message quotes a value, which might be a key."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from exarch import storage
from exarch.accounts.endpoints import endpoint
from exarch.accounts.headers import checked_headers, variables_in
from exarch.accounts.hosts import service_for_prefix
from exarch.accounts.identity import declared_name
from exarch.accounts.service import Key, Keyless, Service, checked_protocol, key_variable
from exarch.accounts.table import BUILT_IN
from exarch.errors import ConfigError
from exarch.types.price import Price

VERSION = 1
LARGEST = 256 * 1024
MOST_ENDPOINTS = 200
_MOST_DOTS = 64  # in one line: tomllib takes quadratic time over a dotted name
_FIELDS = ("url", "protocol", "key", "headers", "price")
_RATES = ("input", "output", "cache_read", "cache_write")
_EVERY_MODEL = "*"
_A_PRICE = "{ input = 0.2, output = 0.6 }, in dollars per million tokens"
# What to say of a line that tomllib refuses, since its own message may quote the line.
_SLIPS = {
    r"\r": "Its lines end in CR alone. Save it with LF or CRLF.",
    r"^\s*```": "Remove the Markdown fence.",
    r"[^\S \t]|[\u200b\ufeff]": "It holds a no-break or invisible space. Type the line again.",
    r"^\s*\[": 'A heading reads [services.lab], or with other characters [services."my lab"].',
    r"": 'A setting reads url = "http://…", with its text in straight quotes.',
}


@dataclass(frozen=True)
class Config:
    services: tuple[Service, ...] = ()
    prices: dict[tuple[str, str], Price] = field(default_factory=dict)
    """By a service's name, case-folded, and a model."""

    def price(self, service: str, model: str) -> Price | None:
        return self.prices.get((service.casefold(), model)) or self.prices.get((service.casefold(), _EVERY_MODEL))


def read_text(path: Path) -> str:
    with storage.explained(f"read {path}"):
        try:
            with path.open("rb") as file:
                data = file.read(LARGEST + 1)
        except FileNotFoundError, NotADirectoryError:
            return ""
    if len(data) > LARGEST:
        raise ConfigError(f"{path} is larger than {LARGEST >> 10} KB, so it is not a list of endpoints.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass  # raised below, so that the error does not keep the file's bytes
    raise ConfigError(f"{path} is not UTF-8, as TOML must be. Save it again as UTF-8.")


def load_config(path: Path) -> Config:
    text = read_text(path)
    try:
        return config_in(text) if text else Config()
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None


def declare(
    name: str, url: object, protocol: object, *, keyless: bool, among: Iterable[Service], headers: object = None
) -> Service:
    """One checked declaration, which shares neither name nor key with any of `among`."""
    checked, variable = declared_name(name), key_variable(name)
    for other in (*BUILT_IN, *among):
        if other.name.casefold() == name.casefold():
            raise ConfigError(f"There is already an endpoint named {other.name!r}. Remove it, or choose another name.")
        if not keyless and variable in other.variables:
            raise ConfigError(
                f"The name {name!r} would read its key from {variable}, which holds {other.name}'s. Choose another."
            )
    auth = Keyless() if keyless else Key((variable,))
    variables_in(templates := checked_headers(headers))
    return endpoint(checked, url, checked_protocol(protocol), auth, templates)


def _parsed(text: str) -> dict[str, Any]:
    import tomllib

    for number, line in enumerate(text.split("\n"), 1):
        if line.count(".") > _MOST_DOTS and not line.lstrip().startswith("#"):
            raise ConfigError(f"line {number} has more than {_MOST_DOTS} dots, so it is nested too deeply.")
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        complaint = str(error)
    place = re.search(r"\(at line (\d+), column \d+\)$", complaint)
    lines = text.split("\n")
    number = int(place[1]) if place else len(lines)
    causes = (cause for pattern, cause in _SLIPS.items() if re.search(pattern, lines[number - 1].removesuffix("\r")))
    cause = "Something is set twice." if re.match("Cannot (?:declare|overwrite)", complaint) else next(causes)
    raise ConfigError(f"it is not valid TOML at line {number}. {cause}")


def _folded(table: Mapping[str, Any], allowed: Iterable[str], where: str) -> dict[str, Any]:
    folded = {name.strip().lower(): value for name, value in table.items()}
    if len(folded) < len(table):
        raise ConfigError(f"{where} has a setting twice, in different letter case.")
    for name in folded.keys() - set(allowed):
        shown = repr(name) if re.fullmatch(r"[a-z_-]{1,16}", name) else "a setting"
        raise ConfigError(f"{where} has {shown}, which is unknown. It takes: {', '.join(allowed)}.")
    return folded


def config_in(text: str) -> Config:
    document = _folded(_parsed(text), ("services", "prices", "version"), "the file")
    if document.get("version", VERSION) != VERSION:
        raise ConfigError(f"this exarch reads only version = {VERSION}. Correct that line, or upgrade exarch.")
    tables = _tables(document.get("services", {}), "each endpoint needs its own heading, such as [services.lab].")
    if len(tables) > MOST_ENDPOINTS:
        raise ConfigError(f"there may be at most {MOST_ENDPOINTS} endpoints.")
    services: list[Service] = []
    prices: dict[tuple[str, str], Price] = {}
    for name, table in tables.items():
        try:
            if any(isinstance(value, dict) for setting, value in table.items() if setting.lower() not in _FIELDS):
                raise ConfigError('it has a table inside it. A name with a dot needs quotes: [services."llama3.1"].')
            fields = _folded(table, _FIELDS, "it")
            services.append(_service(name, fields, services))
            if "price" in fields:
                prices[name.casefold(), _EVERY_MODEL] = _price(fields["price"])
        except ConfigError as error:
            raise ConfigError(f"in the service {name!r}: {error}") from None
    return Config(tuple(services), prices | _model_prices(document.get("prices", {}), services))


def _tables(value: object, complaint: str) -> dict[str, dict[str, Any]]:
    if not isinstance(value, dict) or not all(isinstance(table, dict) for table in value.values()):
        raise ConfigError(complaint)
    return value


def _service(name: str, fields: dict[str, Any], among: list[Service]) -> Service:
    if "url" not in fields:
        raise ConfigError('it has no url. Add one, such as url = "http://127.0.0.1:8080/v1".')
    if "key" in fields and str(fields["key"]).strip().lower() != "none":
        raise ConfigError(
            f'key may only be "none". Delete the line, then set {key_variable(name)} or run `exarch providers set-key`.'
        )
    protocol, headers = fields.get("protocol", "openai"), fields.get("headers")
    return declare(name, fields["url"], protocol, keyless="key" in fields, among=among, headers=headers)


def _model_prices(section: object, declared: list[Service]) -> dict[tuple[str, str], Price]:
    prices, names = {}, {service.name.casefold() for service in declared}
    for name, models in _tables(section, "prices go under their account's heading, such as [prices.azure].").items():
        row = None if name.casefold() in names else service_for_prefix(name)
        if not (row or name.casefold() in names):
            raise ConfigError(f"[prices.{name}] names no account. `exarch providers --all` shows them.")
        for model, price in models.items():
            try:
                prices[row.name if row else name.casefold(), model] = _price(price)
            except ConfigError as error:
                raise ConfigError(f"in the price of {model!r} under [prices.{name}]: {error}") from None
    return prices


def _price(table: object) -> Price:
    if not isinstance(table, dict):
        raise ConfigError(f"a price reads {_A_PRICE}.")
    if any(isinstance(rate, dict) for rate in table.values()):
        raise ConfigError('it has a table inside it. A name with a dot needs quotes: "gpt-4.1".')
    rates = _folded(table, _RATES, "the price")
    if not {"input", "output"} <= rates.keys() or not all(isinstance(rate, int | float) for rate in rates.values()):
        raise ConfigError(f"a price needs both rates as plain numbers: {_A_PRICE}.")
    return Price(**rates)
