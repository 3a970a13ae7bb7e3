"""A side request: one GET of JSON, for a listing or a meter."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from exarch._util import jsonio
from exarch.accounts.identity import Account
from exarch.accounts.store import CredentialStore
from exarch.errors import ApiError, ProviderError
from exarch.faults.fault import Fault
from exarch.faults.verdict import verdict
from exarch.transport.cassette import interceptor
from exarch.types.cancel import Cancel
from exarch.types.secret import Secret
from exarch.types.settings import Timeouts

LARGEST = 32 * 1024 * 1024
TIMEOUTS = Timeouts(connect=5, header=10, read=10)
_LONGEST = 30.0


def side_requests_allowed() -> bool:
    """Prices and meters are fetched unasked, so not when offline, nor into somebody's cassette."""
    return os.environ.get("EXARCH_OFFLINE", "").lower() in ("", "0", "false", "no") and not interceptor()


def get_json(store: CredentialStore, account: Account, path: str, *, public: bool = False) -> Any:
    """The JSON at `path` under the account's address. A `public` path is sent no credential."""
    cancel = Cancel()
    secret = None if public else store.secret(account, cancel)
    try:
        return _get(store, account, path, secret)
    except ProviderError as error:
        if not (error.status == 401 and secret and store.renew(account, secret, cancel)):
            raise
    return _get(store, account, path, store.secret(account, cancel))


def _get(store: CredentialStore, account: Account, path: str, secret: Secret | None) -> Any:
    from exarch.transport.route import NETWORK_ERRORS, Route

    service, site = account.service, replace(store.site(account), model=None)
    route = Route.to(service.url, direct=service.in_process)
    sent: Mapping[str, str] = service.auth_headers(service.protocol, secret.reveal()) if secret else {}
    try:
        with route.open("GET", service.url + path, sent, None, TIMEOUTS, Cancel()) as answer:
            data = answer.read_up_to(LARGEST, _LONGEST)
    except NETWORK_ERRORS as error:
        raise verdict(Fault.of(error), site, time.time()) from None
    if len(data) > LARGEST:
        raise ApiError(site.summary(message=f"the answer to {path} is larger than {LARGEST >> 20} MB"))
    body = jsonio.decode_or_text(data)
    if answer.status == 200 and isinstance(body, dict | list) and not jsonio.dig(body, "error"):
        return body
    headers, text = answer.headers, data.decode(errors="replace")
    if secret:
        headers, text = secret.redact_headers(headers), secret.redact(text)
    raise verdict(Fault.Response(answer.status, headers, jsonio.decode_or_text(text)), site, time.time())
