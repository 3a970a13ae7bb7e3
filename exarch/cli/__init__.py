"""The `exarch` command. Answers go to stdout, and everything else to stderr."""

import atexit
import gc
import logging
import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from exarch._util.version import VERSION
from exarch.cli import output
from exarch.errors import ExarchError

# A command's module loads only when it is needed, which keeps the others quick.
_COMMANDS = {
    "ask": "ask",
    "batch": "batch",
    "models": "models",
    "use": "models",
    "providers": "accounts",
    "login": "accounts",
    "logout": "accounts",
    "limits": "limits",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = _COMMANDS.get(cmd_name)
        return getattr(import_module(f"exarch.cli.{module}"), cmd_name) if module else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(VERSION, prog_name="exarch")
@click.option("-v", "--verbose", count=True, help="Log retries and listings. Twice, log everything.")
def main(verbose: int) -> None:
    """Call language models, with honest replies and true costs.

    Exit status: 0 done, 1 a request or row failed, 2 wrong usage or set-up, 3 stopped by a budget or a hold,
    130 interrupted.
    """
    log = logging.getLogger("exarch")
    log.addHandler(output.LogHandler())
    log.setLevel(max(logging.WARNING - 10 * verbose, logging.DEBUG))


def run() -> NoReturn:
    # Imports make many objects and no garbage. Looking through them would add a fifth, and a second at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # A stream that the caller has closed is None.
    sys.stdout, sys.stderr = (stream or open(os.devnull, "w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = main.main(prog_name="exarch", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except click.Abort, KeyboardInterrupt:
        status = output.INTERRUPTED
    except ExarchError as error:
        output.tell(f"exarch: {error}")
        status = output.status_of(error)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):  # that is only a reader, such as `head`, that has seen enough
            output.tell(f"exarch: {error}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = output.FAILED
    sys.exit(status)
