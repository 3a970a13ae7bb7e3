"""Fuzz the readers of other people's bytes, guided by coverage.

    python -m benchmarks.fuzz {framer,resets,record} [--seconds 120]

It stops at the first fault, and leaves the input in a `crash-…` file in the current folder.
"""

import argparse
import json
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["exarch"]):
    from exarch._util.jsonio import decode_or_text
    from exarch.chat.record import Record
    from exarch.errors import ConfigError, RefusedError
    from exarch.faults.fault import Fault
    from exarch.faults.verdict import Site, verdict
    from exarch.transport.sse import Framer

NOW = 1.8e9
SITE = Site("lab", "http://127.0.0.1/v1", "model")


def framer(data, _):
    """Any bytes frame alike whole and in pieces."""

    def framed(size):
        reader = Framer()
        events = [event for at in range(0, len(data), size) for event in reader.feed(data[at : at + size])]
        return events + reader.finish(), reader.stray

    assert framed(len(data) + 1) == framed(1) == framed(3)


def resets(data, _):
    """Header lines, a blank line and a body always get a verdict, and any reset is a real instant."""
    head, _, body = data.partition(b"\n\n")
    headers = dict(line.partition(": ")[::2] for line in head.decode("latin-1").split("\n"))
    for status in (429, 302, None):
        error = verdict(Fault.Response(status, headers, decode_or_text(body)), SITE, NOW)
        str(error).encode()
        if isinstance(error, RefusedError) and error.resets_at:
            assert 0 <= error.resets_at.timestamp() < NOW + 401 * 86400


def record(data, folder):
    """A record is read, or refused with a message."""
    (folder / "record.jsonl").write_bytes(data)
    with suppress(ConfigError):
        Record(folder / "record.jsonl").read()


def lines(*events):
    return "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events)


MESSAGES = [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}, {"role": "assistant", "content": "Yes"}]
SEEDS = {
    framer: [
        '\ufeff: ping\r\nevent: error\r\ndata: {"a":\r\ndata: 1}\r\n\r\n',
        "id: 1\nerror: x\n\ndata: [DONE]\n\n<p>",
    ],
    resets: [
        "retry-after: Mon, 04 Jan 2027 09:01:30 GMT\ndate: Mon, 04 Jan 2027 09:00:00 +0100\nlocation: http://a/\n\n",
        "x-ratelimit-remaining-tokens: 0\nx-ratelimit-reset-tokens: 2m7.5s\nx-ratelimit-limit-tokens: 9\n\n",
        'ratelimit: "a";r=0;t=30\nretry-after-ms: x\n\n{"error":{"code":429,"resets_at":1800000600,"retryDelay":"2s"}}',
        'a: b\n\n{"error":{"message":"Try again in 3 hours and 2 min.","metadata":{"raw":"{}","headers":{"a":1}}}}',
        "a: b\n\nYou will regain access on 2027-02-01 at 00:00 UTC. Limit 5, Requested 4",
        "a: b\n\nprompt is too long: 9,000 tokens > 8192 maximum",
    ],
    record: [
        lines(
            {"type": "started", "version": 1, "account": "a", "model": "m", "via": ["x"], "messages": MESSAGES},
            {"type": "turn", "messages": MESSAGES, "usage": {"input": 1, "cost": 0.5, "unreported_turns": 0}},
            {"type": "shed", "count": 2},
            {"type": "window_narrowed", "window": 4096},
            {"type": "resumed", "account": "a", "model": "n", "system": "S"},
        )
    ],
}


def main():
    targets = {target.__name__: target for target in SEEDS}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("target", choices=targets)
    parser.add_argument("--seconds", type=int, default=120)
    arguments = parser.parse_args()
    target, folder = targets[arguments.target], Path(tempfile.mkdtemp(prefix="exarch-fuzz-"))
    (corpus := folder / "corpus").mkdir()
    for number, seed in enumerate(SEEDS[target]):
        (corpus / str(number)).write_bytes(seed.encode())
    flags = [f"-max_total_time={arguments.seconds}", "-timeout=10", "-print_final_stats=1", "-verbosity=0"]
    atheris.Setup([sys.argv[0], os.fspath(corpus), *flags], lambda data: target(data, folder))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
