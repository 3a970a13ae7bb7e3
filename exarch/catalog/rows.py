"""Models and upstreams as tables, with their windows and prices."""

from dataclasses import dataclass

from exarch._util import display
from exarch.catalog.price import Rates
from exarch.types.usage import humanize_tokens

_PRICE_COLUMN = "$ per 1M in / out"


@dataclass(frozen=True)
class ModelRow:
    account: str
    label: str
    model: str
    context_window: int | None
    input_price: float | None
    output_price: float | None
    """Dollars per million tokens, for a short prompt sent now."""
    subscription: bool

    def cells(self) -> tuple[str, ...]:
        price = "subscription" if self.subscription else _price_text(self.input_price, self.output_price)
        return self.model, self.label, humanize_tokens(self.context_window), price


class ModelRows(display.Table[ModelRow]):
    columns = ("model", "account", "window", _PRICE_COLUMN)


@dataclass(frozen=True)
class UpstreamRow:
    via: str
    context_window: int | None
    input_price: float | None
    output_price: float | None

    def cells(self) -> tuple[str, ...]:
        return self.via, humanize_tokens(self.context_window), _price_text(self.input_price, self.output_price)


class UpstreamRows(display.Table[UpstreamRow]):
    columns = ("via", "window", _PRICE_COLUMN)


def per_million(rates: Rates | None) -> tuple[float | None, float | None]:
    return (round(rates["input"] * 1e6, 6), round(rates["output"] * 1e6, 6)) if rates else (None, None)


def _price_text(input_price: float | None, output_price: float | None) -> str:
    return "—" if input_price is None else f"{input_price:g} / {output_price:g}"


def holds_every_word(text: str, wanted: str) -> bool:
    folded = text.casefold()
    return all(word in folded for word in wanted.casefold().split())
