"""One attempt to sign in: a registration, or the re-authorisation of an earlier one."""

import re
import secrets
import threading
import uuid
from dataclasses import replace
from urllib.parse import parse_qsl

from exarch._util.text import one_line
from exarch.accounts.identity import Account, find
from exarch.accounts.oauth import claims
from exarch.accounts.oauth.issuer import DYNAMIC_CLIENT, PLAN_SCOPE, Issuer, tokens_from
from exarch.accounts.oauth.listener import CALLBACK_PATH, Listener
from exarch.accounts.oauth.logins import Logins
from exarch.accounts.oauth.tokens import Login
from exarch.errors import ConfigError
from exarch.types.cancel import Cancel


def returning_login(logins: Logins, wanted: str | None) -> Login | None:
    """The registration to use again, so that exarch is not registered twice. None if there is none yet."""
    known = logins.registrations()
    if wanted in (None, logins.service.name):
        known = [login for login in known if not login.tokens] or known
        if len(known) <= 1:
            return next(iter(known), None)
    try:
        chosen = find(wanted or logins.service.name, [logins.account(login) for login in known], remedy="")
    except ConfigError as error:
        raise ConfigError(f"{str(error).strip()} `exarch login --new` adds another.") from None
    return next(login for login in known if login.id == chosen.id)


class SignIn:
    """Send the user to `url`, then call `finish()`. Use it in a `with` block, which stops the listener."""

    def __init__(self, logins: Logins, app_name: str, returning: Login | None) -> None:
        self._logins = logins
        self._returning = returning
        self._issuer = Issuer(logins.issuer)
        self._state, self._nonce, self._verifier = (secrets.token_urlsafe(48) for _ in range(3))
        self._answered = threading.Event()
        self._callback: dict[str, str] = {}
        with logins.file.changing() as ledger:
            ledger.host_id = ledger.host_id or uuid.uuid4().urn
        self._query = {"state": self._state, "nonce": self._nonce, "ext_agent_host_id": ledger.host_id}
        self._listener = Listener(self.offer)
        self._redirect_uri = self._listener.origin + CALLBACK_PATH
        try:
            self.url = self._authorize_url(app_name, with_id_token=False)
            self.browser_url = self.url
            if returning and returning.tokens:
                # The ID token skips the account chooser, but must reach neither a screen nor a browser's arguments.
                path = f"/start/{secrets.token_urlsafe()}"
                self._listener.redirects[path] = self._authorize_url(app_name, with_id_token=True)
                self.browser_url = self._listener.origin + path
        except BaseException:
            self._listener.close()
            raise

    def _authorize_url(self, app_name: str, *, with_id_token: bool) -> str:
        login = self._returning
        if login is None:
            hints: dict[str, str | None] = {"agent_name_hint": app_name}
        else:
            hints = {
                "login_hint": login.email,
                "id_token_hint": login.tokens.id_token if with_id_token and login.tokens else None,
                "prompt": "consent" if login.declined else None,
            }
        client_id = login.client_id if login else DYNAMIC_CLIENT
        return self._issuer.authorize_url(client_id, self._redirect_uri, self._verifier, **self._query, **hints)

    @property
    def answered(self) -> bool:
        return bool(self._callback)

    def offer(self, redirect: str) -> bool:
        """Take the URL that the browser was sent back to. False, with no harm done, if it is not this attempt's."""
        query = dict(parse_qsl(redirect.strip().strip("\"'<>").rpartition("?")[2].partition("#")[0]))
        if not secrets.compare_digest(query.get("state", "").encode(), self._state.encode()):
            return False
        if not query.keys() & {"code", "error"}:
            return False
        self._callback = self._callback or query
        self._answered.set()
        return True

    def finish(self, timeout: float = 600, cancel: Cancel | None = None) -> Account:
        """Wait for the browser, then exchange the code and save the login."""
        if not (cancel or Cancel()).wait(self._answered, timeout):
            raise ConfigError(
                "The browser did not come back in time. Without one here, use `exarch login --no-browser`."
            )
        if error := self._callback.get("error"):
            reason = "was declined" if error == "access_denied" else f"failed ({one_line(error, 60)})"
            raise ConfigError(f"Sign-in {reason}. Run `exarch login` to try again.")
        login = self._returning or self._register()
        if self._callback.get("client_id", login.client_id) != login.client_id:
            raise ConfigError("Sign-in came back for a different registration. `exarch login --new` adds an account.")
        reply = self._issuer.exchange(login.client_id, self._redirect_uri, self._callback["code"], self._verifier)
        found, now = claims.payload(reply.get("id_token")), self._logins.clock.now()
        claims.check_sign_in(found, login, self._nonce, now)
        declined = PLAN_SCOPE not in reply.get("scope", "").split()
        with self._logins.file.changing() as ledger:
            tokens = ledger.logins.get(login.id, login).tokens if declined else tokens_from(reply, now)
            login = replace(login, sub=found["sub"], email=claims.email(found), tokens=tokens, declined=declined)
            ledger.logins[login.id] = login
        if declined:
            raise ConfigError(f"The use of your plan ({PLAN_SCOPE}) was not granted. Run `exarch login` and allow it.")
        return self._logins.account(login)

    def _register(self) -> Login:
        """Save the issued id at once, so that a failed exchange does not lead to a second registration."""
        issued = self._callback.get("client_id", "")
        if issued == DYNAMIC_CLIENT or not re.fullmatch(r"[!-~]{1,200}", issued):
            raise ConfigError("The issuer did not register exarch: no client_id came back. Run `exarch login` again.")
        login = Login(self._logins.service.name, self._logins.issuer, issued)
        with self._logins.file.changing() as ledger:
            return ledger.logins.setdefault(login.id, login)

    def __enter__(self) -> SignIn:
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.close()
