"""What would stop an overnight job, found before anything is sent."""

from collections.abc import Mapping

from exarch._util.text import one_line
from exarch.batch.inputs.plan import Plan
from exarch.batch.overnight.records import read_batches
from exarch.batch.run.local import Tools, links_of
from exarch.batch.store.job import Job
from exarch.batch.store.journal import Journal
from exarch.errors import ConfigError
from exarch.transport.default import DefaultTransport
from exarch.types.completer import Completer
from exarch.types.request import Request

RUN_LIVE = "Run it live, without --overnight (overnight=True in code)."
_END_THEM = "Run the earlier command again to collect them, or with --cancel (cancel_overnight=True) to stop them."


def check_can_go(plan: Plan, completers: Mapping[str | None, Completer], tools: Tools) -> None:
    orders = map(plan.order, range(len(plan) if plan.has_requests else 0))
    if tools or any(isinstance(order, Request) and order.tools for order in orders):
        raise ConfigError(f"An overnight job cannot have tools, since a call would end its row. {RUN_LIVE}")
    for role in set(plan.roles):
        links = links_of(completers[role])
        api = links[0].account.service.batch_api if links else None
        if not (api and links[0].target.protocol.startswith(api.kind)):  # as for Claude on Azure
            raise ConfigError(f"{completers[role].label} has no Batch API that exarch can use. {RUN_LIVE}")
        if isinstance(transport := links[0].transport, DefaultTransport) and transport.recording:
            raise ConfigError(f"A cassette cannot replay a Batch API. {RUN_LIVE}")


def check_batches_out(
    journal: Journal, jobs: Mapping[str | None, Job], completers: Mapping[str | None, Completer], *, restart: bool
) -> None:
    """They are paid for, so nothing may be done that would lose them."""
    for batch in read_batches(journal):
        out = f"{journal.out} has overnight batches at its vendor"
        if restart:
            raise ConfigError(f"{out}, so it cannot be started again yet. {_END_THEM}")
        if (job := jobs.get(batch.role)) is None:
            raise ConfigError(f"{out}, for a role that this run lacks. {_END_THEM}")
        if changes := job.differences(batch.job):
            raise ConfigError(f"{out}, from {one_line(' and '.join(changes))}. {_END_THEM}")
        links = links_of(completers[batch.role])
        if not links or links[0].base_url != batch.url:
            raise ConfigError(f"{out}, under the account {batch.account} at {batch.url}. {_END_THEM}")
