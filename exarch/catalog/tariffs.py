"""Each source's way of stating a price."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import date
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from exarch._util import jsonio
from exarch._util.clock import instant
from exarch.catalog.price import WEEKDAYS, Override, Price, Rates

_CATALOG_RATES = {
    "prompt": "input",
    "completion": "output",
    "input_cache_read": "cache_read",
    "input_cache_write": "cache_write",
    "internal_reasoning": "reasoning",
    "web_search": "search",
    "request": "request",
}
_CONDITIONS = ("min_prompt_tokens", "utc_start", "utc_end", "utc_days")
_BUNDLED_RATES = {
    "input_cost_per_token": "input",
    "output_cost_per_token": "output",
    "cache_read_input_token_cost": "cache_read",
    "cache_creation_input_token_cost": "cache_write",
    "output_cost_per_reasoning_token": "reasoning",
}
_BUNDLED_TIER = re.compile(r"(.+)_above_(\d+)k_tokens")

# DeepSeek's card of 2026-12-08: off-peak dollars per million tokens. Peak hours cost double.
_FLASH = {"cache_read": 0.003, "input": 0.15, "output": 0.60}
_DEEPSEEK_CARD = {
    "deepseek-flash": _FLASH,
    "deepseek-v4-flash": _FLASH,
    "deepseek-v4-pro": {"cache_read": 0.022, "input": 0.66, "output": 1.98},
}
_DEEPSEEK_PEAK_HOURS = frozenset((*range(1, 4), *range(6, 10)))


def deepseek_rates(model: str, now: float) -> Rates | None:
    if (card := _DEEPSEEK_CARD.get(model)) is None:
        return None
    time = instant(now)  # in the peak hours it is the same day in China
    peak = (
        time.hour in _DEEPSEEK_PEAK_HOURS
        and WEEKDAYS[time.weekday()] not in ("saturday", "sunday")
        and time.date() not in _chinese_holidays(time.year)
    )
    return {name: rate * (2 if peak else 1) / 1e6 for name, rate in card.items()}


@cache
def _chinese_holidays(year: int) -> frozenset[date]:
    import holidays

    return frozenset(holidays.country_holidays("CN", years=year))


def catalog_price(pricing: Any, now: float) -> Price | None:
    """From a `pricing` object in OpenRouter's catalog. None unless all of it is understood."""
    try:
        if pricing.get("discount"):  # it is not said whether the rates include it
            return None
        for override in pricing.get("overrides") or ():
            # Rates are decimal text, so anything else is a new kind of condition.
            if not all(_is_decimal(override[name]) for name in override.keys() - {*_CONDITIONS, *_CATALOG_RATES}):
                return None
        overrides = [
            {"rates": _renamed(override, _CATALOG_RATES), **{name: override.get(name) for name in _CONDITIONS}}
            for override in pricing.get("overrides") or ()
        ]
        return jsonio.parse(
            Price, {"rates": _renamed(pricing, _CATALOG_RATES), "overrides": overrides, "quoted_at": now}
        )
    except (AttributeError, TypeError, ValueError):
        return None


def _is_decimal(value: object) -> bool:
    return isinstance(value, str) and value.replace(".", "", 1).isdecimal()


@cache
def bundled_price(name: str) -> Price | None:
    """From the table that litellm ships."""
    entry = _bundled_table().get(name)
    if not entry or "off_peak_pricing" in entry:
        return None
    rates = _renamed(entry, _BUNDLED_RATES)
    if search := jsonio.dig(entry, "search_context_cost_per_query", "search_context_size_medium"):
        rates["search"] = search
    tiers = {int(tier["range"][0]): _renamed(tier, _BUNDLED_RATES) for tier in entry.get("tiered_pricing", ())}
    for key, rate in entry.items():
        if (tier := _BUNDLED_TIER.fullmatch(key)) and tier[1] in _BUNDLED_RATES:
            tiers.setdefault(int(tier[2]) * 1000, {})[_BUNDLED_RATES[tier[1]]] = rate
    rates |= tiers.pop(0, {})
    return Price(rates, tuple(Override(tiers[start], start) for start in sorted(tiers)))


@cache
def _bundled_table() -> dict[str, Any]:
    # Read as a file: importing litellm would take seconds.
    spec = find_spec("litellm")
    assert spec and spec.origin
    table: dict[str, Any] = jsonio.decode_or_text(
        Path(spec.origin).with_name("model_prices_and_context_window_backup.json").read_bytes()
    )
    return table


def _renamed(source: Mapping[str, Any], names: Mapping[str, str]) -> Rates:
    return {ours: source[theirs] for theirs, ours in names.items() if source.get(theirs) is not None}
