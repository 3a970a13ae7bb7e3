"""The command, with every built-in service and the issuer on loopback. Run it as a script."""

import json
import os
import sys

PROGRAM = [sys.executable, __file__]
VARIABLE = "TEST_SERVICES"


def environment(elsewhere, **addresses):
    """`elsewhere` is the address of everything that is not named."""
    from exarch.accounts.table import BUILT_IN

    names = ("issuer", *(service.name for service in BUILT_IN))
    return {VARIABLE: json.dumps(dict.fromkeys(names, elsewhere) | addresses)}


def launch():
    from exarch.bureau import Bureau
    from exarch.cli import run

    open_bureau, services = Bureau.open, json.loads(os.environ[VARIABLE])
    Bureau.open = lambda **options: open_bureau(**options | {"services": services})
    run()


if __name__ == "__main__":
    launch()
