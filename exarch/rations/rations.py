"""The one home of what is known about each account's allowances."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from exarch._util.clock import Clock, instant
from exarch._util.threads import Guarded, in_background
from exarch.accounts.identity import Account
from exarch.accounts.per_key import PerKey
from exarch.errors import ExarchError, RefusedError
from exarch.rations import sightings
from exarch.rations.allowance import Allowance
from exarch.rations.gate import Gate
from exarch.rations.holds import Scope
from exarch.rations.sightings import Held, Sighting
from exarch.transport.cassette import interceptor

log = logging.getLogger("exarch")
METER_INTERVAL = 120.0
RUNGS = (75, 90, 100)


class Ration(Scope):
    """One account at one address under one key. Another key may have other limits, so it starts afresh."""

    def __init__(self, account: Account, folder: Path | None, clock: Clock) -> None:
        super().__init__()
        self.account, self._folder, self._clock = account, folder, clock
        self.gates: dict[str, Gate] = {}
        self.reading: list[Allowance] = []
        self.meter_due = 0.0
        self.rungs_told: dict[str, int] = {}

    def allowances(self) -> list[Allowance]:
        """The meter's last reading, and the buckets that replies have stated."""
        stated = (each for model, gate in self.gates.copy().items() for each in gate.allowances(model))
        return [*self.reading, *filter(None, (each.aged(self._clock.now()) for each in stated))]

    def sightings(self) -> list[Sighting]:
        """For each model, what this process knows, or else what another last saw. The newest is last."""
        found = {each.model: each for each in sightings.load(self._folder)} if self._folder else {}
        now = self._clock.now()
        for model in self.gates.copy():
            if (ours := self._sighting(model, now)).allowances or ours.held:
                found[model] = ours
        return sorted(found.values(), key=lambda each: each.seen_at)

    def report(self, model: str) -> None:
        if self._folder and not interceptor():  # a replayed answer says nothing of today's limits
            sightings.store(self._folder, self._sighting(model, self._clock.now()))

    def _sighting(self, model: str, now: float) -> Sighting:
        gate, held = self.gates[model], None
        if (hold := gate.latest_hold()) and hold.until > now:
            held = Held(None if hold is self.hold else model, hold.limit, instant(hold.until), hold.named)
        return Sighting(model, now, tuple(gate.allowances(model)), held)


class Rations(Guarded):
    def __init__(self, directory: Path, clock: Clock) -> None:
        super().__init__()
        self._directory, self.clock = directory, clock
        self._rations = PerKey[Ration]()

    def of(self, account: Account, fingerprint: str) -> Ration:
        subject = (account.id, account.service.url)
        if ration := self._rations.get((subject, fingerprint)):
            return ration
        folder = None if account.given else self._directory / sightings.name_for(*subject, fingerprint)
        return self._rations.add(account, subject, fingerprint, Ration(account, folder, self.clock))

    def under_given_keys(self) -> list[Ration]:
        """Those that came from `url=` or `key=`, which no store knows."""
        return [ration for ration in self._rations.copy().values() if ration.account.given]

    def gate(self, ration: Ration, model: str) -> Gate:
        if gate := ration.gates.get(model):
            return gate
        return ration.gates.setdefault(model, Gate(ration, self.clock, partial(ration.report, model)))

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
                if isinstance(error, RefusedError) and error.resets_at:
                    ration.meter_due = max(ration.meter_due, error.resets_at.timestamp())
            else:
                self._climb(ration, label)

        with suppress(RuntimeError):  # no thread is to be had
            in_background(land)

    def _climb(self, ration: Ration, label: str) -> None:
        """A rung is told again only after the allowance has been renewed."""
        for allowance in ration.reading:
            rung = max((rung for rung in RUNGS if (allowance.percent or 0) >= rung), default=0)
            with self._lock:
                told, ration.rungs_told[allowance.label] = ration.rungs_told.get(allowance.label, 0), rung
            if rung > told:
                log.warning("%s, %s", label, allowance)
