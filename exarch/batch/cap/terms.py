"""What a spend cap needs to know about a model before it is asked, and how it holds a request to its loan."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pydantic_core import from_json

from exarch._util import jsonio
from exarch.batch.cap.prompt_size import PromptSizer
from exarch.batch.cap.reasoning import TOTAL, TOTAL_OVERRUN, Reasoning
from exarch.catalog.pricer import WorstRates
from exarch.engine.link import Link
from exarch.types.cancel import Cancel
from exarch.types.request import Request

Options = Mapping[str, Any]
_LEAST_ANSWER = 256
_PROBE = Request([{"role": "user", "content": "?"}])
_DEAREST_UPSTREAM = 2
"""Where a router's upstreams have no known prices, it may use those that cost up to so many times its list price."""


class Terms:
    """Those of a scripted provider, of which nothing is known."""

    window: int | None = None
    least_max_tokens = 1

    def __init__(self, account: str, model: str, max_tokens: int | None) -> None:
        self.name = f"{account} {model}"
        self._asked = self._default = max_tokens
        self.sizer = PromptSizer(model, self.window)

    def rates(self, request: Request, prompt: int) -> WorstRates | None:
        return None

    def unlimited_reasoning(self, request: Request) -> int:
        """How many tokens can be billed beyond any limit that is sent."""
        return 0

    def max_tokens_of(self, request: Request) -> tuple[int | None, bool]:
        """The limit on the answer if nothing is lent, and whether the caller set it."""
        options = request.options or {}
        asked = options.get("max_completion_tokens") or options.get("max_tokens") or self._asked
        return asked or self._default, bool(asked)

    def options(self, request: Request, lent: int | None, rates: WorstRates | None) -> Options | None:
        """What to send in place of the request's own, so that it costs no more than was counted. None for no change."""
        if lent is None:
            return None
        options = request.options or {}
        return {**options, "max_completion_tokens" if "max_completion_tokens" in options else "max_tokens": lent}


class LinkTerms(Terms):
    def __init__(self, link: Link, *, overnight: bool = False) -> None:
        self._link, self._overnight, self.window = link, overnight, link.window
        super().__init__(link.account.id, link.target.model, link.target.tuning.max_tokens)
        self._worst = lru_cache(64)(self._worst_rates)
        service = link.account.service
        body: Any = from_json(link.build(_PROBE, Cancel()).body)
        self._default = body.get("max_tokens") or link.catalog.max_output(service, link.listed)
        # With less, the adapter would shrink the thinking to fit, and so change the answer.
        if thinking := jsonio.dig(body, "thinking", "budget_tokens"):
            self.least_max_tokens = thinking + _LEAST_ANSWER
        self._sets_a_price_limit = link.pricer.lacks_upstream_prices()
        # A replay bills nothing, and a cassette of version 1 was recorded by a cap that left reasoning out.
        is_bounded = service.caps_output or getattr(link.transport.recording, "is_first_version", False)
        self._reasoning = None if is_bounded else Reasoning(link)

    def rates(self, request: Request, prompt: int) -> WorstRates | None:
        tier = "batch" if self._overnight else (request.options or {}).get("service_tier")
        dropped_bits = max(prompt.bit_length() - 3, 10)
        rounded_up = ((prompt >> dropped_bits) + 1) << dropped_bits
        return self._worst(rounded_up, None if tier in ("auto", "default") else tier, self._link.clock.now() // 60)

    def _worst_rates(self, prompt: int, tier: str | None, minute: float) -> WorstRates | None:
        rates = self._link.pricer.worst(prompt, tier)
        if rates and self._sets_a_price_limit:
            return WorstRates(*(rate * _DEAREST_UPSTREAM for rate in rates))
        return rates

    def _lends_a_total(self, request: Request) -> bool:
        reasoning = self._reasoning
        return bool(reasoning and reasoning.takes_a_total and not super().max_tokens_of(request)[1])

    def unlimited_reasoning(self, request: Request) -> int:
        return self._reasoning.most_tokens(request) if self._reasoning and not self._lends_a_total(request) else 0

    def max_tokens_of(self, request: Request) -> tuple[int | None, bool]:
        return (None, False) if self._lends_a_total(request) else super().max_tokens_of(request)

    def options(self, request: Request, lent: int | None, rates: WorstRates | None) -> Options | None:
        if lent and self._lends_a_total(request):
            return _with_extra(request.options, TOTAL, lent - TOTAL_OVERRUN)
        options = super().options(request, lent, rates)
        if not (rates and self._sets_a_price_limit):
            return options
        routing = jsonio.dig(dict(options := options or request.options or {}), "extra_body", "provider") or {}
        limits = dict(routing.get("max_price") or {})
        for name, rate in (("prompt", rates.input), ("completion", rates.output)):
            limits[name] = min(most := round(rate * 1e6, 9), float(limits.get(name, most)))
        return _with_extra(options, "provider", {**routing, "max_price": limits})


def _with_extra(options: Options | None, name: str, value: object) -> Options:
    options = options or {}
    return {**options, "extra_body": {**(options.get("extra_body") or {}), name: value}}
