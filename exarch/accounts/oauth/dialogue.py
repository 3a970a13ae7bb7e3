"""Leading a person through a sign-in, on a terminal or in a notebook."""

import inspect
import os
import select
import sys
import webbrowser
from collections.abc import Iterator
from contextlib import suppress

from exarch.accounts.identity import Account
from exarch.accounts.oauth.sign_in import SignIn

_PASTE = "On another computer, the browser ends on a 127.0.0.1 page that does not load. Paste that page's address here."
_LONGEST_LINE = 64 * 1024


def converse(attempt: SignIn, *, browser: bool) -> Account:
    with attempt:
        _tell(f"Sign in to ChatGPT at this address:\n\n{attempt.url}\n")
        if not (browser and webbrowser.open(attempt.browser_url)):
            _take_pasted_redirect(attempt)
        return attempt.finish()


def _take_pasted_redirect(attempt: SignIn) -> None:
    _tell(_PASTE)
    # A notebook replaces input(), and Windows cannot poll a console.
    pollable = os.name == "posix" and inspect.isbuiltin(input) and sys.stdin and sys.stdin is sys.__stdin__
    with suppress(EOFError, OSError, RuntimeError):  # nobody can type, so only the listener can finish it
        for pasted in _polled_lines(attempt) if pollable else _typed_lines(attempt):
            if not attempt.offer(pasted) and not attempt.answered:
                _tell("That is not this sign-in's address. Paste all of it, with its code and state.")


def _polled_lines(attempt: SignIn) -> Iterator[str]:
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:  # select() cannot see into a buffer
        while not attempt.answered:
            if select.select([stdin], [], [], 0.05)[0]:
                if not (line := stdin.readline(_LONGEST_LINE)):
                    return
                yield line.decode(errors="replace")


def _typed_lines(attempt: SignIn) -> Iterator[str]:
    _tell("If the page did load, press Enter.")
    while not attempt.answered:
        yield input()


def _tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
