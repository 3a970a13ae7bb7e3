"""One run of a job, which `Provider.map` and `exarch batch` share."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, TypedDict, Unpack

from exarch._util.clock import Clock
from exarch.batch.inputs.plan import Plan
from exarch.batch.outputs.run import Run
from exarch.batch.run.budget import Budget
from exarch.batch.run.driver import Driver
from exarch.batch.run.outcome import Caller, call
from exarch.batch.run.progress import Progress, Rate, Show, showing
from exarch.batch.store.job import Job
from exarch.batch.store.journal import Journal, checked_out
from exarch.batch.store.results import DONE, Results
from exarch.chat.tools import Function, Toolbox
from exarch.errors import ConfigError
from exarch.types.cancel import Cancel
from exarch.types.completer import Completer

log = logging.getLogger("exarch")
CONCURRENCY, MOST_CONCURRENCY = 8, 1024


class RunOptions(TypedDict, total=False):
    out: str | os.PathLike[str] | None
    """A JSONL file. With it, running again resumes."""
    restart: bool
    """Put the results in `out` away, and start again."""
    max_cost: float | None
    """US dollars, for the whole job."""
    max_total_tokens: int | None
    concurrency: int | None
    wait: bool
    """False stops the run at a reset that is far off."""
    tools: Sequence[Function]
    executor: Any
    """A Dask client, cluster or address, or a `concurrent.futures.Executor`."""
    progress: bool | Show
    cancel: Cancel | None
    clock: Clock


def run_plan(plan: Plan, completers: Mapping[str | None, Completer], **options: Unpack[RunOptions]) -> Run:
    """`completers` has one for each role, and under None the one for rows that name no role."""
    require_count("concurrency", concurrency := options.get("concurrency"), MOST_CONCURRENCY)
    budget = Budget(options.get("max_cost"), options.get("max_total_tokens"))
    tools, clock = Toolbox(options.get("tools") or ()).functions, options.get("clock") or Clock()
    jobs = {role: Job.of(plan, completer, tools) for role, completer in completers.items()}
    results = Results(len(plan))
    journal = None if (out := options.get("out")) is None else Journal(checked_out(out), results)
    with ExitStack() as stack:
        caller: Caller = lambda role, request, cancel: call(completers[role], request, cancel, tools)  # noqa: E731
        if (executor := options.get("executor")) is not None:
            from exarch.batch.run.remote import remote_caller

            caller, capacity = stack.enter_context(remote_caller(executor, completers, tools))
            concurrency = concurrency or (capacity and min(capacity, MOST_CONCURRENCY))
        concurrency = concurrency or CONCURRENCY
        if journal:
            stack.enter_context(journal.opened(plan, jobs, concurrency, restart=options.get("restart", False)))
        driver = Driver(plan, jobs, results, journal, budget, clock, wait=options.get("wait", True))
        if cancel := options.get("cancel"):
            cancel.watch(driver.cancel)
            stack.callback(cancel.unwatch, driver.cancel)
        interruption = None
        try:
            with showing(options.get("progress", True)) as show:
                tick = _ticker(driver, results, completers, clock, show)
                tick()
                driver.run(caller, concurrency, tick)
                tick()
        except BaseException as error:
            driver.cancel()
            interruption = error
        run = Run.last = Run(plan, results, driver.spending.usage, driver.stopped, driver.reason)
        if journal and driver.idle:
            journal.tidy()
    if fault := interruption or driver.fault or (journal and journal.failure):
        vars(fault)["run"] = run
        fault.add_note(f"The run stopped with {run}. It is in `exarch.Run.last`.")
        raise fault
    if run.stopped:
        log.warning("The run stopped early. %s", run.reason)
    return run


def _ticker(
    driver: Driver, results: Results, completers: Mapping[str | None, Completer], clock: Clock, show: Show
) -> Callable[[], object]:
    earlier = results.states.count(DONE)
    rate = Rate()

    def tick() -> object:
        holds = [getattr(completer, "held_until", lambda: None)() or 0 for completer in completers.values()]
        until = max(driver.held_until, *holds, 0)
        left = max(until - clock.now(), 0)
        done, failed = driver.succeeded, driver.failed
        usage, speed = driver.spending.usage, rate.at(done + failed)
        return show(Progress(len(results.states), earlier + done, failed, usage, speed, until if left else None, left))

    return tick


def require_count(name: str, count: object, most: int | None = None) -> None:
    if count is not None and (type(count) is not int or count < 1 or count > (most or count)):
        raise ConfigError(f"{name} must be a whole number from 1{f' to {most}' if most else ' up'}, not {count!r}.")
