"""Leading a person through a sign-in, on a terminal or in a notebook."""

from __future__ import annotations

import sys
import webbrowser

from exarch.accounts.identity import Account
from exarch.accounts.oauth.sign_in import SignIn


def converse(attempt: SignIn, *, browser: bool) -> Account:
    with attempt:
        _tell(f"Sign in to ChatGPT at this address:\n\n{attempt.url}\n")
        if not (browser and webbrowser.open(attempt.browser_url)):
            _take_pasted_redirect(attempt)
        return attempt.finish()


def _take_pasted_redirect(attempt: SignIn) -> None:
    _tell(
        "On another computer, the browser ends on a 127.0.0.1 page that does not load. Paste that page's address here."
        "\nIf the page did load, press Enter."
    )
    while not attempt.answered:
        try:
            pasted = input()
        except (EOFError, NotImplementedError):  # nobody can type, so only the listener can finish it
            return
        if not attempt.offer(pasted) and not attempt.answered:
            _tell("That is not this sign-in's address. Paste all of it, with its code and state.")


def _tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
