"""All that went into building a provider, less its secrets, and how that fits one account's model."""

from __future__ import annotations

import logging
from dataclasses import dataclass, field

from exarch.accounts.identity import Account
from exarch.accounts.service import Protocol
from exarch.catalog.listed import Listed
from exarch.completer import Choice
from exarch.errors import ConfigError
from exarch.files import EXARCH, App
from exarch.tuning import RetryPolicy, Timeouts, Tuning
from exarch.wire.target import Target

log = logging.getLogger("exarch")
_LISTED_AS = {"temperature": "temperature", "top_p": "top_p", "effort": "reasoning"}
_told_of_plan: set[Tuning] = set()


@dataclass(frozen=True, slots=True)
class Selection:
    """What a provider pickles as."""

    choice: Choice
    tuning: Tuning = field(default_factory=Tuning)
    retry: RetryPolicy = field(default_factory=RetryPolicy)
    timeouts: Timeouts = field(default_factory=Timeouts)
    protocol: str | None = None
    url: str | None = None
    key_was_given: bool = False
    app: App = EXARCH
    addresses: tuple[tuple[str, str], ...] = ()


def target_for(
    account: Account, listed: Listed, protocol: Protocol | None, tuning: Tuning, via: tuple[str, ...] | None
) -> Target:
    service = account.service
    protocol = protocol or listed.protocol or service.protocol
    if service.shares_a_plan:
        tuning = _effort_alone(tuning)
    if listed.parameters:  # a router drops what the model does not take, without a word
        for setting, parameter in _LISTED_AS.items():
            if getattr(tuning, setting) not in (None, "none") and parameter not in listed.parameters:
                raise ConfigError(f"{listed.id} takes no {setting} on {service.name}. Leave it out.")
    # Where one service fronts many vendors, one's signatures mean nothing to another.
    issuer = listed.id if service.routes or service.wire_paths else ""
    return Target(
        protocol,
        listed.id,
        tuning,
        service.dialect,
        f"{account.id} {protocol} {issuer}".rstrip(),
        via,
        listed.max_output,
        service.shares_a_plan,
        not listed.parameters or "structured_outputs" in listed.parameters,
    )


def _effort_alone(tuning: Tuning) -> Tuning:
    kept = Tuning(tuning.effort)
    if kept != tuning and tuning not in _told_of_plan:
        _told_of_plan.add(tuning)
        log.warning("A ChatGPT plan takes only an effort, so temperature, top_p and max_tokens are not sent.")
    return kept
