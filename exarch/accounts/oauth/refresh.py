"""Spending a refresh token.

The issuer honours each one once, so a process that is killed between asking and saving the answer would sign the user
out. The work is therefore done by a short-lived process of its own, which outlives whoever needed it.
"""

import json
import logging
import os
import pickle
import signal
import subprocess
import sys
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from exarch._util.threads import in_background
from exarch.accounts.identity import AccountId
from exarch.accounts.oauth import claims
from exarch.accounts.oauth.tokens import TokenFile
from exarch.errors import ExarchError

log = logging.getLogger("exarch")


@dataclass(frozen=True)
class Refresh:
    """It travels as a process's argument, so it holds no secret."""

    path: str
    account: AccountId
    stale: str
    """The fingerprint of the tokens to replace."""
    now: float

    def run(self) -> None:
        """On return, the file no longer holds the stale tokens."""
        try:
            failure = self._run_detached()
        except Exception as error:  # it could not start, or gave no verdict. Trying again here is harmless
            log.debug("Refreshing the login in this process, for want of another (%s).", type(error).__name__)
            # Not a daemon, so that at least Ctrl-C and an ordinary exit wait for the new token.
            failure = in_background(self.run_here, daemon=False).result()
        if failure:
            raise failure

    def _run_detached(self) -> ExarchError | None:
        if not Path(sys.executable or "").name.lower().startswith("python"):  # a frozen program would start itself
            raise FileNotFoundError
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__, json.dumps(astuple(self))],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        failure: ExarchError | None = pickle.loads(done.stdout)
        return failure

    def run_here(self) -> ExarchError | None:
        try:
            self._rotate(TokenFile(Path(self.path)))
        except ExarchError as error:
            return error.with_traceback(None)  # whose frames have seen the tokens
        return None

    def _rotate(self, file: TokenFile) -> None:
        with file.changing() as ledger:
            login = ledger.logins.get(self.account)
            if not (login and login.tokens and login.tokens.fingerprint == self.stale):
                return  # another process was first
            from exarch.accounts.oauth.issuer import DeadGrantError, Issuer, tokens_from

            file.save(ledger)  # a disk that cannot take the new token must fail before the old one is spent
            try:
                reply = Issuer(login.issuer).refresh(login.client_id, login.tokens)
                fresh = claims.payload(reply.get("id_token"))
                if fresh.get("sub", login.sub) != login.sub:
                    raise DeadGrantError("The refreshed login is for a different user. Run `exarch login` again.")
            except DeadGrantError:
                ledger.logins[login.id] = replace(login, tokens=None)
                file.save(ledger)
                raise
            tokens = tokens_from(reply, self.now, login.tokens)
            ledger.logins[login.id] = replace(login, email=claims.email(fresh) or login.email, tokens=tokens)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service manager stops every process, and this one ends by itself
    pickle.dump(Refresh(*json.loads(sys.argv[1])).run_here(), sys.stdout.buffer)
