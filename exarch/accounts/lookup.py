"""A side request: one GET of JSON, for a listing or a meter."""

import os
import time
from collections.abc import Mapping
from typing import Any

from exarch._util import jsonio
from exarch.accounts.auth import Anonymous, Auth
from exarch.accounts.identity import Account
from exarch.accounts.store import CredentialStore
from exarch.errors import ApiError, ProviderError
from exarch.faults.fault import Fault
from exarch.faults.site import Site
from exarch.transport.base import HttpRequest, Transport
from exarch.types.cancel import Cancel
from exarch.types.settings import Timeouts

LARGEST = 32 * 1024 * 1024
TIMEOUTS = Timeouts(connect=5, header=10, read=10)
_LONGEST = 30.0


def side_requests_allowed(transport: Transport) -> bool:
    """Prices and meters are fetched unasked, so not when offline, nor into somebody's cassette."""
    return os.environ.get("EXARCH_OFFLINE", "").lower() in ("", "0", "false", "no") and transport.recording is None


def get_json(
    store: CredentialStore,
    account: Account,
    path: str,
    cancel: Cancel | None = None,
    *,
    public: bool = False,
    headers: Mapping[str, str] | None = None,
) -> Any:
    """The JSON at `path` under the account's address, or at a whole URL. A `public` one is sent no credential."""
    cancel = cancel or Cancel()
    auth = Anonymous() if public else store.auth(account, cancel)
    try:
        return _get(store, account, path, headers or {}, auth, cancel)
    except ProviderError as error:
        if not (error.status == 401 and auth.renew(cancel)):
            raise
    return _get(store, account, path, headers or {}, store.auth(account, cancel), cancel)


def _get(
    store: CredentialStore, account: Account, path: str, headers: Mapping[str, str], auth: Auth, cancel: Cancel
) -> Any:
    service, site = account.service, store.site(account)
    url = service.url + path if path.startswith("/") else path
    signed = auth.sign("GET", url, headers, None)
    request = HttpRequest("GET", url, signed, None, TIMEOUTS, cancel, redact=auth.redact, service=service.name)
    try:
        with store.transport.send(request) as response:
            data = response.read_up_to(LARGEST, _LONGEST)
    except OSError as error:
        cancel.check()
        raise _judged(Fault.of_connection(error), site) from None
    cancel.check()
    if len(data) > LARGEST:
        raise ApiError(site.summary(message=f"the response to {path} is larger than {LARGEST >> 20} MB"))
    body = jsonio.decode_or_text(data)
    if response.status == 200 and isinstance(body, dict | list) and not jsonio.dig(body, "error"):
        return body
    body = jsonio.decode_or_text(auth.redact(data.decode(errors="replace")))
    raise _judged(Fault.Response(response.status, auth.redact_headers(response.headers), body), site)


def _judged(fault: Any, site: Site) -> ProviderError:
    from exarch.faults.verdict import verdict  # a call that goes well does not pay for it

    return verdict(fault, site, time.time())
