"""What the command prints, and how it ends. Nobody else's text reaches a terminal raw."""

import json
import logging
import sys
from typing import Any

from exarch._util.text import printable
from exarch.errors import ConfigError, ExarchError, RefusedError

FAILED, WRONG_SETUP, STOPPED, INTERRUPTED = 1, 2, 3, 130


def status_of(error: ExarchError) -> int:
    if isinstance(error, ConfigError):
        return WRONG_SETUP
    return STOPPED if isinstance(error, RefusedError) else FAILED


def show(text: object) -> None:
    print(printable(str(text)))


def show_json(value: Any) -> None:
    print(json.dumps(value, default=str))


def tell(text: object) -> None:
    print(printable(str(text)), file=sys.stderr, flush=True)


def interactive() -> bool:
    """Whether there is a person to ask."""
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()


class LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())
