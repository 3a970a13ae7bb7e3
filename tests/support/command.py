"""Running the command, or a script, as a user would."""

import os
import subprocess
import sys

EXARCH = [sys.executable, "-m", "exarch"]


def run(*arguments, stdin="", env=None, program=EXARCH, **options):
    command = [*program, *map(str, arguments)]
    text = {"encoding": "utf-8"} if isinstance(stdin, str) else {}
    env = {**os.environ, **(env or {})}
    return subprocess.run(command, input=stdin, capture_output=True, env=env, timeout=150, **text, **options)


def python(script, *arguments, **options):
    return run("-c", script, *arguments, program=[sys.executable], **options)
