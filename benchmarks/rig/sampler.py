"""Where the main thread's CPU goes, by sampling. cProfile would overrate code that makes many small calls."""

import signal
import time
from collections import Counter

ENOUGH, LONGEST = 1000, 30.0
_LIBRARIES = {
    **dict.fromkeys(("requests", "urllib3", "http", "socket", "ssl"), "HTTP libraries and the kernel"),
    "litellm": "litellm",
}


def _owner(frame):
    """The library that exarch called, or else the part of exarch that is running."""
    library = None
    while frame:
        package, *parts = frame.f_globals.get("__name__", "").split(".")
        if package == "exarch" and parts[-1:] != ["sockets"]:  # which only passes calls on to the kernel
            return library or f"exarch.{parts[0] if len(parts) > 1 else '*'}"
        library, frame = _LIBRARIES.get(package, library), frame.f_back
    return "the benchmark"


def profile(prepare):
    """`prepare()` gives a function to sample, as often as it takes."""
    samples = Counter()
    signal.signal(signal.SIGPROF, lambda _, frame: samples.update([_owner(frame)]))
    give_up = time.monotonic() + LONGEST
    while samples.total() < ENOUGH and time.monotonic() < give_up:
        run = prepare()
        signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
        run()
        signal.setitimer(signal.ITIMER_PROF, 0)
    return ", ".join(f"{owner} {count / samples.total():.0%}" for owner, count in samples.most_common())
