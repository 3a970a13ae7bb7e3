"""`run.py litellm|exarch PROGRAM` runs a program beside this file, with that library's `completion`."""

import json
import runpy
import socket
import sys

look_up = socket.getaddrinfo


def only_loopback(host, *rest, **options):
    assert host in ("127.0.0.1", b"127.0.0.1"), f"a request was about to go to {host}"
    return look_up(host, *rest, **options)


socket.getaddrinfo = only_loopback
if sys.argv[1] == "exarch":
    import litellm

    import exarch.litellm

    litellm.completion, litellm.acompletion = exarch.litellm.completion, exarch.litellm.acompletion
else:
    import litellm.cost_calculator  # mini-swe-agent expects it to be there, and litellm no longer imports it
print("", json.dumps(runpy.run_path(sys.argv[2])["RESULT"]), sep="\n")
