"""The peak memory of a chat that is given one large image after another.

    python -m benchmarks.memory [--wire WIRE] [--images N] [--megabytes N]

Each chat has a process of its own. The images are held as base64, which is a third larger, once in the transcript and
once in the request. A first run also loads litellm. The exit status is 1 if a later run grows by more than 3.5 times
the size of its images.
"""

import argparse
import sys

from benchmarks.rig.report import WIRES, table
from benchmarks.rig.server import MODELS, serving
from benchmarks.startup import Program, run
from tests.support.wires import Turn

TEXT, MOST_GROWTH = "A kettle.", 3.5
_CHAT = """
import os, exarch
chat = exarch.Bureau.open(services={services!r}).connect({model!r}, account={account!r}).chat()
for _ in range({images}):
    reply = chat.ask("What is this?", b"\\x89PNG\\r\\n\\x1a\\n" + os.urandom({size}))
print(reply, len(chat.transcript))
"""


def peak(site, wire, images, size, *, first_run=False):
    account, model = MODELS[wire]
    code = _CHAT.format(services=site.services, model=model, account=account, images=images, size=size)
    return run(Program([sys.executable, "-c", code], f"{TEXT} {2 * images}", first_run=first_run), site).megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--wire", action="append", choices=MODELS)
    parser.add_argument("--images", type=int, default=50)
    parser.add_argument("--megabytes", type=int, default=2)
    options = parser.parse_args()
    rows, met = [], True
    with serving() as server:
        for wire in options.wire or MODELS:
            server.play(wire, [Turn(TEXT)])
            chat = (server.plain, wire, options.images)
            first = peak(*chat, options.megabytes << 20, first_run=True)
            later, least = peak(*chat, options.megabytes << 20), peak(*chat, 100)
            growth = (later - least) / (options.images * options.megabytes)
            rows.append([WIRES[wire], *(f"{size:.0f} MB" for size in (first, later, least)), f"{growth:.1f}x"])
            met &= growth <= MOST_GROWTH
    print(table(["Wire", "First run", "Later runs", "With tiny images", "Growth ÷ the images' size"], rows))
    return met


if __name__ == "__main__":
    sys.exit(not main())
