"""The issuer's endpoints, through authlib."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.requests_client import OAuth2Session

from exarch._util import jsonio
from exarch._util.loopback import is_loopback
from exarch.accounts.oauth.tokens import Tokens
from exarch.errors import ConfigError, TransientError
from exarch.faults.fault import Fault
from exarch.faults.reset import moment
from exarch.faults.site import Site
from exarch.faults.verdict import verdict
from exarch.types.secret import Secret

PLAN_SCOPE = "chatgpt.tokens.use.direct"
SCOPE = f"openid profile email offline_access resource.invoke {PLAN_SCOPE}"
RESOURCE = "https://api.openai.com/v1"
DYNAMIC_CLIENT = "dynamic_agent_client"
_TIMEOUT = 20
_REFRESH_MARGIN = 300.0
_USUAL_LIFETIME = 3600.0
_TEXT_FIELDS = ("access_token", "refresh_token", "id_token", "scope")
_DEAD_GRANT = {
    "invalid_grant",
    "invalid_refresh_token",
    "token_expired",
    "refresh_token_expired",
    "refresh_token_invalidated",
    "refresh_token_reused",
}


class DeadGrantError(ConfigError):
    """The issuer says that this code or refresh token will never work."""


class _Session(OAuth2Session):  # type: ignore[misc]
    def __init__(self, client_id: str, **settings: Any) -> None:
        super().__init__(
            client_id, token_endpoint_auth_method="none", revocation_endpoint_auth_method="none", **settings
        )
        self.default_timeout = _TIMEOUT

    def parse_response_token(self, response: requests.Response) -> Any:
        """authlib's own takes any JSON for a token, and would throw a good one away over an odd field beside it."""
        self.token = _token_reply(response)
        return self.token

    def merge_environment_settings(self, url: str, *settings: Any) -> Any:
        merged = super().merge_environment_settings(url, *settings)
        return merged | {"proxies": {}} if is_loopback(urlsplit(url).hostname) else merged

    def get_redirect_target(self, response: requests.Response) -> None:
        """A redirect would carry the refresh token to wherever it pointed."""


def _token_reply(response: requests.Response) -> dict[str, Any]:
    body, status = jsonio.decode_or_text(response.content), response.status_code
    if status == 200 and isinstance(access := jsonio.dig(body, "access_token"), str) and Secret.read(access):
        reply = {name: body[name].strip() for name in _TEXT_FIELDS if isinstance(body.get(name), str)}
        seconds = re.fullmatch(r"-?\d{1,9}(\.\d*)?", str(body.get("expires_in")))
        lifetime = float(seconds[0]) if seconds else _USUAL_LIFETIME
        return reply | {"expires_in": lifetime, "earliest_refresh_at": body.get("earliest_refresh_at")}
    # Nothing of the body is quoted but a plain code, since it may hold tokens.
    named = jsonio.dig(body, "error", "code") or jsonio.dig(body, "error")
    code = named if isinstance(named, str) and re.fullmatch(r"[a-z_]{1,40}", named) else "no code"
    if status in (400, 401) and code in _DEAD_GRANT:
        raise DeadGrantError(f"The issuer refused the sign-in ({code}). Run `exarch login` again.")
    if code == "invalid_client":
        raise ConfigError("The issuer does not know this registration (invalid_client). Run `exarch login --new`.")
    raise TransientError(
        f"The issuer gave no token (status {status}, {code}).", remedy="Try again later.", status=status
    )


class Issuer:
    def __init__(self, url: str) -> None:
        self.url = url
        self._token_url = f"{url}/api/accounts/oauth/token"

    def authorize_url(self, client_id: str, redirect_uri: str, verifier: str, **query: str | None) -> str:
        with _Session(client_id, scope=SCOPE, redirect_uri=redirect_uri, code_challenge_method="S256") as session:
            url, _ = session.create_authorization_url(
                f"{self.url}/api/accounts/authorize",
                code_verifier=verifier,
                resource=RESOURCE,
                **{name: value for name, value in query.items() if value},
            )
        return str(url)

    def exchange(self, client_id: str, redirect_uri: str, code: str, verifier: str) -> dict[str, Any]:
        fields = {"grant_type": "authorization_code", "code": code, "code_verifier": verifier, "resource": RESOURCE}
        return self._ask(client_id, lambda s: s.fetch_token(self._token_url, redirect_uri=redirect_uri, **fields))

    def refresh(self, client_id: str, tokens: Tokens) -> dict[str, Any]:
        if not tokens.refresh:
            raise DeadGrantError("The login has run out, and came with no refresh token. Run `exarch login` again.")
        return self._ask(client_id, lambda s: s.refresh_token(self._token_url, tokens.refresh, resource=RESOURCE))

    def revoke(self, client_id: str, tokens: Tokens) -> bool:
        """Best effort. True if the issuer confirmed it."""
        try:
            with _Session(client_id) as session:
                found = session.get(f"{self.url}/.well-known/openid-configuration", withhold_token=True, auth=_no_auth)
                url = jsonio.dig(jsonio.decode_or_text(found.content), "revocation_endpoint")
                if not str(url).startswith(f"{self.url}/"):
                    url = f"{self.url}/api/accounts/oauth/revoke"
                return bool(
                    session.revoke_token(url, tokens.refresh, token_type_hint="refresh_token").status_code == 200
                )
        except OSError, AuthlibBaseError:
            return False

    def _ask(self, client_id: str, call: Callable[[Any], Any]) -> dict[str, Any]:
        try:
            with _Session(client_id) as session:
                return dict(call(session))
        except OSError as error:
            fault = Fault.of_connection(error)
        raise verdict(fault, Site("the sign-in issuer", self.url), 0)


def _no_auth(request: requests.PreparedRequest) -> requests.PreparedRequest:
    """Given no `auth`, requests would look in `.netrc`."""
    return request


def tokens_from(reply: dict[str, Any], now: float, old: Tokens | None = None) -> Tokens:
    """The tokens in the issuer's reply. Those that a refresh leaves out stay as they were."""
    lifetime = reply["expires_in"]
    due = now + lifetime - min(_REFRESH_MARGIN, lifetime / 4)
    earliest = moment(reply.get("earliest_refresh_at"), now) or due
    return Tokens(
        access=reply["access_token"],
        refresh=reply.get("refresh_token") or (old.refresh if old else ""),
        id_token=reply.get("id_token") or (old.id_token if old else ""),
        expires_at=now + lifetime,
        refresh_at=min(max(due, earliest), now + lifetime),
    )
