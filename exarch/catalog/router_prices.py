"""Prices as OpenRouter's catalog states them."""

from collections.abc import Mapping
from typing import Any

from exarch._util import jsonio
from exarch.catalog.price import PriceList, Rates

_RATES = {
    "prompt": "input",
    "completion": "output",
    "input_cache_read": "cache_read",
    "input_cache_write": "cache_write",
    "internal_reasoning": "reasoning",
    "web_search": "search",
    "request": "request",
}
_CONDITIONS = ("min_prompt_tokens", "utc_start", "utc_end", "utc_days")


def router_price(pricing: Any, now: float) -> PriceList | None:
    """From a model's `pricing` object. None unless all of it is understood."""
    try:
        if pricing.get("discount"):  # it is not said whether the rates include it
            return None
        for override in pricing.get("overrides") or ():
            # Rates are decimal text, so anything else is a new kind of condition.
            if not all(_is_decimal(override[name]) for name in override.keys() - {*_CONDITIONS, *_RATES}):
                return None
        overrides = [
            {"rates": _renamed(override), **{name: override.get(name) for name in _CONDITIONS}}
            for override in pricing.get("overrides") or ()
        ]
        return jsonio.parse(PriceList, {"rates": _renamed(pricing), "overrides": overrides, "quoted_at": now})
    except AttributeError, TypeError, ValueError:
        return None


def _is_decimal(value: object) -> bool:
    return isinstance(value, str) and value.replace(".", "", 1).isdecimal()


def _renamed(source: Mapping[str, Any]) -> Rates:
    return {ours: source[theirs] for theirs, ours in _RATES.items() if source.get(theirs) is not None}
