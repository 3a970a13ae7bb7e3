"""Finding again the key and headers that a pickle left behind. No others may stand in for them."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress

from exarch.accounts.store import CredentialStore
from exarch.errors import ConfigError
from exarch.selection.selection import Selection
from exarch.types.secret import Secret

_MOST_REMEMBERED = 1024
_keys: dict[str, Secret] = {}
_headers: dict[str, dict[str, Secret]] = {}


def remember_key(key: str) -> str:
    """Keep it for this process and its forks, and give its fingerprint."""
    secret = Secret.checked(key)
    _keys[secret.fingerprint] = secret
    _trim(_keys)
    return secret.fingerprint


def remember_headers(headers: Mapping[str, str]) -> str:
    fingerprint = hashlib.sha256(repr(sorted(headers.items())).encode()).hexdigest()[:16]
    _headers[fingerprint] = {name: Secret(value) for name, value in headers.items()}
    _trim(_headers)
    return fingerprint


def _trim(remembered: dict[str, Secret] | dict[str, dict[str, Secret]]) -> None:
    if len(remembered) > _MOST_REMEMBERED:
        with suppress(KeyError, RuntimeError):  # another thread is doing the same
            del remembered[next(iter(remembered))]


def key_of(selection: Selection, store: CredentialStore) -> str | None:
    if (fingerprint := selection.key_fingerprint) is None:
        return None
    if secret := _keys.get(fingerprint):
        return secret.reveal()
    url = selection.url and selection.url.partition("?")[0].strip().rstrip("/")
    place = url or selection.choice.account
    for account in store.known():
        is_there = place == (account.service.url if url else account.id) and store.has_credential(account)
        if is_there and (secret := store.key_of(account)) and secret.fingerprint == fingerprint:
            return secret.reveal()
    remedy = f"Declare it here with `exarch providers add NAME {url}`, and give it" if url else "Give that account"
    raise ConfigError(
        f"A pickled provider carries no key, and this process does not have the one that was given for {place}. "
        f"{remedy} the same key, or connect in this process."
    )


def headers_of(selection: Selection) -> dict[str, str] | None:
    if (fingerprint := selection.headers_fingerprint) is None:
        return None
    if (headers := _headers.get(fingerprint)) is None:
        raise ConfigError(
            "A pickled provider carries no headers, since they may hold a secret. Declare the endpoint with its "
            "headers in config.toml, or connect in this process."
        )
    return {name: value.reveal() for name, value in headers.items()}
