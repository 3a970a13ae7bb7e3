"""How a run is going, on a terminal, in a notebook, or as occasional plain lines."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass

from exarch._util import display
from exarch._util.clock import instant, local_time
from exarch._util.text import span
from exarch.types.usage import Usage

FIRST_LINE_AFTER, LINE_EVERY = 10.0, 30.0
_RATE_WINDOW = 30.0
_NOTEBOOK_EVERY = 0.5


@dataclass(frozen=True, slots=True)
class Progress:
    rows: int
    done: int
    """Rows that have a result or are skipped, from this run or an earlier one."""
    failed: int
    usage: Usage
    rate: float | None
    """Rows a second, lately."""
    held_until: float | None
    held_for: float
    at_vendor: int = 0
    """Rows in overnight batches whose results have not been collected."""
    finished_at_vendor: int = 0
    """How many of those the vendor says that it has answered."""

    @property
    def finished(self) -> int:
        return self.done + self.failed

    def __str__(self) -> str:
        parts = [f"{self.finished:,}/{self.rows:,} rows", f"{self.failed:,} failed"]
        if self.at_vendor:
            answered = f", {self.finished_at_vendor:,} of them answered" * bool(self.finished_at_vendor)
            parts.append(f"{self.at_vendor:,} at the vendor{answered}")
        elif self.rate:
            parts.append(f"{self.rate:,.1f}/s" if self.rate >= 1 else f"{self.rate * 60:.1f}/min")
            if self.finished < self.rows:
                parts.append(f"{span((self.rows - self.finished) / self.rate + self.held_for)} left")
        tokens, _, cost = self.usage.parts()
        parts.append(cost if self.usage.known_cost or not self.usage else tokens)
        if self.held_until:
            parts.append(f"held until {local_time(instant(self.held_until))}")
        return " · ".join(parts)


class Rate:
    def __init__(self) -> None:
        self._samples = deque([(time.monotonic(), 0)])

    def at(self, finished: int) -> float | None:
        samples, now = self._samples, time.monotonic()
        # A slow job keeps enough of its past to hold several rows.
        while len(samples) > 2 and now - samples[1][0] > _RATE_WINDOW and finished - samples[1][1] >= 5:
            samples.popleft()
        if finished != samples[-1][1]:
            samples.append((now, finished))
        then, before = samples[0]
        return (finished - before) / (now - then) if now > then and finished > before else None


Show = Callable[[Progress], object]


def showing(progress: bool | Show) -> AbstractContextManager[Show]:
    if callable(progress):
        return nullcontext(progress)
    if not progress:
        return nullcontext(lambda _: None)
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        return _in_notebook()
    return _on_terminal() if sys.stderr and sys.stderr.isatty() else nullcontext(_PlainLines())


class _PlainLines:
    def __init__(self) -> None:
        self._due = time.monotonic() + FIRST_LINE_AFTER

    def __call__(self, progress: Progress) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + LINE_EVERY
            with suppress(OSError):  # a reader that has gone is no reason to stop the job
                print(progress, file=sys.stderr, flush=True)


@contextmanager
def _on_terminal() -> Iterator[Show]:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    def show(progress: Progress) -> None:
        line = Table.grid(padding=(0, 1))
        line.add_row(
            ProgressBar(progress.rows, progress.finished + progress.finished_at_vendor, width=20), Text(str(progress))
        )
        live.update(line, refresh=True)

    with Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield show


@contextmanager
def _in_notebook() -> Iterator[Show]:
    from IPython.display import DisplayHandle

    handle, due = DisplayHandle(), 0.0
    latest: Progress | None = None

    def bundle(progress: Progress) -> dict[str, str]:
        bar = f'<progress value="{progress.finished}" max="{progress.rows}" style="width:24em"></progress>'
        return {"text/html": bar + display.footnote(str(progress)), "text/plain": str(progress)}

    def show(progress: Progress) -> None:
        nonlocal due, latest
        if (now := time.monotonic()) >= due:
            (handle.update if latest else handle.display)(bundle(progress), raw=True)
            due = now + _NOTEBOOK_EVERY
        latest = progress

    try:
        yield show
    finally:
        if latest:
            handle.update(bundle(latest), raw=True)
