"""What a job has spent, over all of its runs, and the ledger that it is read back from."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic_core import from_json

from exarch._util import jsonio
from exarch.errors import ConfigError
from exarch.types.usage import NOTHING_SPENT, UNREPORTED, Usage

VERSION = 1
SENT = b'{"sent":1}\n'
"""Written before each request. One that is never settled was in flight at a kill."""


class Sample(NamedTuple):
    cost: float
    tokens: int
    size: int
    """Of its prompt, in bytes."""


@dataclass
class Spending:
    usage: Usage = NOTHING_SPENT
    unpriced: int = 0
    """How many rows had tokens that nobody priced."""
    dearest: Sample | None = None
    longest: Sample | None = None

    def add(self, usage: Usage, size: int) -> None:
        self.usage += usage
        if not (tokens := usage.input + usage.output) and not usage.known_cost:
            return
        if self.longest is None or tokens > self.longest.tokens:
            self.longest = Sample(usage.known_cost, tokens, size)
        self.unpriced += is_unpriced(usage)
        priced = usage.cost is not None or usage.subscription or usage.known_cost
        if priced and (self.dearest is None or usage.known_cost > self.dearest.cost):
            self.dearest = Sample(usage.known_cost, tokens, size)

    def line(self) -> bytes:
        totals = {**vars(self), "usage": self.usage.to_json()}
        return jsonio.encode({"version": VERSION, **totals}) + b"\n"


def is_unpriced(usage: Usage) -> bool:
    return bool(usage) and usage.cost is None and not (usage.subscription or usage.unreported)


def settled(usage: Usage, size: int) -> bytes:
    return jsonio.encode({"settled": usage.to_json(), "size": size}) + b"\n"


def read_ledger(path: Path) -> Spending:
    spending, in_flight = Spending(), 0
    if not path.exists():
        return spending
    with path.open("rb") as file:
        for data in file:
            try:
                entry = from_json(data)
                if entry.get("version", 0) > VERSION:
                    raise ConfigError(f"{path} is from a newer exarch. Upgrade exarch to go on with this job.")
                if "version" in entry:
                    samples = (entry[name] and Sample(*entry[name]) for name in ("dearest", "longest"))
                    spending = Spending(Usage.from_json(entry["usage"]), entry["unpriced"], *samples)
                elif "sent" in entry:
                    in_flight += 1
                else:
                    spending.add(Usage.from_json(entry["settled"]), entry["size"])
                    in_flight -= 1
            except (ValueError, TypeError, KeyError, AttributeError):
                continue  # torn, so its request stays in flight
    for _ in range(in_flight):
        spending.add(UNREPORTED, 0)
    return spending
