"""What a spend cap needs to know about a model before it is asked."""

from functools import lru_cache
from typing import Any

from pydantic_core import from_json

from exarch._util import jsonio
from exarch.batch.cap.prompt_size import PromptSizer
from exarch.catalog.pricer import WorstRates
from exarch.engine.link import Link
from exarch.types.cancel import Cancel
from exarch.types.request import Request

_LEAST_ANSWER = 256
_UNKNOWN_OUTPUT = 131_072
_PROBE = Request([{"role": "user", "content": "?"}])


class Terms:
    """Those of a scripted provider, of which nothing is known."""

    window: int | None = None
    least_max_tokens = 1
    unlimited_reasoning = 0
    """How long an answer can get, where max_tokens does not limit it."""

    def __init__(self, account: str, model: str, max_tokens: int | None) -> None:
        self.name = f"{account} {model}"
        self._asked = self._default = max_tokens
        self.sizer = PromptSizer(model, self.window)

    def rates(self, request: Request, prompt: int) -> WorstRates | None:
        return None

    def max_tokens_of(self, request: Request) -> tuple[int | None, bool]:
        """The limit on the answer if nothing is lent, and whether the caller set it."""
        options = request.options or {}
        asked = options.get("max_completion_tokens") or options.get("max_tokens") or self._asked
        return asked or self._default, bool(asked)


class LinkTerms(Terms):
    def __init__(self, link: Link, *, overnight: bool = False) -> None:
        self._link, self._overnight, self.window = link, overnight, link.window
        super().__init__(link.account.id, link.target.model, link.target.tuning.max_tokens)
        self._worst = lru_cache(64)(lambda prompt, tier, minute: link.pricer.worst(prompt, tier))
        service = link.account.service
        most_output = link.catalog.max_output(service, link.listed)
        body: Any = from_json(link.build(_PROBE, Cancel()).body)
        self._default = body.get("max_tokens") or most_output
        # With less, the adapter would shrink the thinking to fit, and so change the answer.
        if thinking := jsonio.dig(body, "thinking", "budget_tokens"):
            self.least_max_tokens = thinking + _LEAST_ANSWER
        if not service.caps_output:
            self.unlimited_reasoning = most_output or self.window or _UNKNOWN_OUTPUT

    def rates(self, request: Request, prompt: int) -> WorstRates | None:
        tier = "batch" if self._overnight else (request.options or {}).get("service_tier")
        dropped_bits = max(prompt.bit_length() - 3, 10)
        rounded_up = ((prompt >> dropped_bits) + 1) << dropped_bits
        return self._worst(rounded_up, None if tier in ("auto", "default") else tier, self._link.clock.now() // 60)
