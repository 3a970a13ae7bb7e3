"""What rows would cost overnight."""

from exarch.batch.run.local import links_of
from exarch.types.completer import Completer
from exarch.types.usage import Usage


def overnight_cost(completer: Completer, usage: Usage) -> float | None:
    """An estimate, with no cache hits, since a batch promises none. None without a Batch API or a price."""
    link = next(iter(links_of(completer)), None)
    if link is None or link.account.service.batch_api is None or (rates := link.pricer.rates(0, "batch")) is None:
        return None
    return usage.input * rates["input"] + usage.output * rates["output"]
