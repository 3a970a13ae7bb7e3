"""DeepSeek's own price card, which doubles in its peak hours."""

from datetime import date
from functools import cache

from exarch._util.clock import instant
from exarch.catalog.price import Override, PriceList

# The card of 2026-12-08: off-peak dollars per million tokens.
_FLASH = {"cache_read": 0.003, "input": 0.15, "output": 0.60}
_CARD = {
    "deepseek-flash": _FLASH,
    "deepseek-v4-flash": _FLASH,
    "deepseek-v4-pro": {"cache_read": 0.022, "input": 0.66, "output": 1.98},
}
_PEAK_HOURS = ((100, 400), (600, 1000))
_WORKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday")


def deepseek_price(model: str, now: float | None) -> PriceList | None:
    """With no `now`, that of an ordinary day."""
    if model not in _CARD:
        return None
    price = _ordinary(model)
    if now is not None and any(peak.holds(0, now) for peak in price.overrides):
        day = instant(now).date()  # in the peak hours it is the same day in China
        if day in _chinese_holidays(day.year):
            return PriceList(price.rates)
    return price


@cache
def _ordinary(model: str) -> PriceList:
    off_peak = {name: rate / 1e6 for name, rate in _CARD[model].items()}
    peak = {name: 2 * rate for name, rate in off_peak.items()}
    return PriceList(off_peak, tuple(Override(peak, None, start, end, _WORKDAYS) for start, end in _PEAK_HOURS))


@cache
def _chinese_holidays(year: int) -> frozenset[date]:
    import holidays

    return frozenset(holidays.country_holidays("CN", years=year))
