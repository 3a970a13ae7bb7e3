"""Runs many commands for the price of loading litellm once, each in a fork, with every logger at its loudest.

It reads a JSON list of steps from stdin, and prints each one's exit status and output as JSON.
"""

import importlib
import json
import logging
import os
import sys
import tempfile
import traceback

from tests.support.launcher import launch

_USED_BY_MOST = (
    "exarch.accounts.oauth.dialogue", "exarch.accounts.wallet", "exarch.bureau", "exarch.cli.accounts",
    "exarch.engine.link", "filelock", "keyring",
)  # fmt: skip


def _child(step, output):
    with tempfile.TemporaryFile() as stdin:
        stdin.write(step.get("stdin", "").encode())
        stdin.seek(0)
        for descriptor, file in enumerate((stdin, output, output)):
            os.dup2(file.fileno(), descriptor)
    os.environ.update(step.get("env", {}))
    sys.argv = ["exarch", "-vv", *step["arguments"]]
    logging.basicConfig(level=logging.DEBUG)
    try:
        launch()
    except SystemExit as end:
        return end.code or 0
    except BaseException:
        traceback.print_exc()
        return 99


def _run(step):
    with tempfile.TemporaryFile() as output:
        if (pid := os.fork()) == 0:
            status = _child(step, output)
            sys.stdout.flush()
            os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        output.seek(0)
        return {"status": status, "output": output.read().decode(errors="replace")}


if __name__ == "__main__":
    from exarch.wire import loader

    loader.load()  # the only way in that keeps litellm off the network
    steps = json.load(sys.stdin)
    for module in _USED_BY_MOST:
        importlib.import_module(module)
    print(json.dumps([_run(step) for step in steps]))
