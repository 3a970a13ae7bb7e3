"""The one home of what is known about each account's allowances."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, field

from exarch.accounts.identity import Account
from exarch.clock import Clock
from exarch.errors import ExarchError
from exarch.rations.allowance import Allowance
from exarch.rations.gate import AccountHold, Gate, Hold
from exarch.threads import Guarded, in_background

log = logging.getLogger("exarch")
METER_INTERVAL = 120.0
RUNGS = (75, 90, 100)


@dataclass
class Ration(AccountHold):
    """One account under one key. Another key may have other limits, so it starts afresh."""

    gates: dict[str, Gate] = field(default_factory=dict)
    reading: list[Allowance] = field(default_factory=list)
    meter_due: float = 0.0
    rungs_told: dict[str, int] = field(default_factory=dict)

    def allowances(self) -> list[Allowance]:
        """The meter's last reading, and the buckets that replies have stated."""
        return [*self.reading, *(each for model, gate in self.gates.copy().items() for each in gate.allowances(model))]

    def holds(self, now: float) -> dict[str | None, Hold]:
        """The holds in force, by model. None stands for the whole account."""
        by_model = {model: gate.latest_hold() for model, gate in self.gates.copy().items()}
        found = [(None, self.hold), *((model, hold) for model, hold in by_model.items() if hold is not self.hold)]
        return {scope: hold for scope, hold in found if hold and hold.until > now}


class Rations(Guarded):
    def __init__(self, clock: Clock) -> None:
        super().__init__()
        self.clock = clock
        self._rations: dict[tuple[str, str], Ration] = {}

    def of(self, account: Account, fingerprint: str) -> Ration:
        key = (account.id, fingerprint)
        return self._rations.get(key) or self._rations.setdefault(key, Ration())

    def gate(self, ration: Ration, model: str) -> Gate:
        return ration.gates.get(model) or ration.gates.setdefault(model, Gate(ration, self.clock))

    def read_when_due(self, ration: Ration, label: str, read: Callable[[], list[Allowance]]) -> None:
        """Read the meter in the background, so that it neither delays nor fails a call."""
        with self._lock:
            if (now := self.clock.now()) < ration.meter_due:
                return
            ration.meter_due = now + METER_INTERVAL

        def land() -> None:
            try:
                ration.reading = read()
            except ExarchError as error:
                log.debug("Could not read the meter: %s", error)
            else:
                self._climb(ration, label)

        in_background(land)

    def _climb(self, ration: Ration, label: str) -> None:
        for allowance in ration.reading:
            rung = max((rung for rung in RUNGS if (allowance.percent or 0) >= rung), default=0)
            with self._lock:
                told, ration.rungs_told[allowance.label] = ration.rungs_told.get(allowance.label, 0), rung
            if rung > told:
                log.warning("%s, %s", label, allowance)
