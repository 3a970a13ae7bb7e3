"""Reading what an account publishes about what is left of it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, assert_never

from exarch._util import jsonio
from exarch.accounts.identity import Account
from exarch.accounts.lookup import get_json
from exarch.accounts.service import Meter
from exarch.accounts.store import CredentialStore
from exarch.errors import ApiError, ProviderError
from exarch.rations.allowance import WINDOWS, Allowance, Count


def read_meter(store: CredentialStore, account: Account) -> list[Allowance]:
    def get(path: str) -> Any:
        return get_json(store, account, path)

    try:
        match account.service.meter:
            case Meter.UNPUBLISHED:
                return []
            case Meter.OPENROUTER_CREDIT:
                return _openrouter(get)
            case Meter.DEEPSEEK_BALANCE:
                return _deepseek(get)
            case _:
                assert_never(account.service.meter)
    except ValueError as error:
        raise ApiError(store.site(account).summary(message=f"its meter's answer is unreadable ({error})")) from None


class _Figures:
    __pydantic_config__: ClassVar = {"allow_inf_nan": False}


@dataclass
class _Key(_Figures):
    usage: float | None = None
    limit: float | None = None
    limit_remaining: float | None = None
    limit_reset: str | None = None


@dataclass
class _Credits(_Figures):
    total_credits: float
    total_usage: float


def _openrouter(get: Callable[[str], Any]) -> list[Allowance]:
    key = jsonio.parse(_Key, jsonio.dig(get("/key"), "data"))
    found = []
    if key.limit is not None and key.limit_remaining is not None:
        # `usage` is for the key's whole life, whereas the cap may renew.
        count = Count("USD", round(key.limit - key.limit_remaining, 9), key.limit_remaining, key.limit)
        found.append(Allowance(count, WINDOWS.get(key.limit_reset or ""), scope="key's"))
    elif key.usage is not None:
        found.append(Allowance(Count("USD", used=key.usage), scope="key's"))
    with suppress(ProviderError, ValueError):  # an ordinary key may be refused here, or be told two false zeros
        purse = jsonio.parse(_Credits, jsonio.dig(get("/credits"), "data"))
        if purse.total_credits:
            # The total is every purchase ever made, so it is no bound to measure against.
            left = round(purse.total_credits - purse.total_usage, 9)
            found.append(Allowance(Count("USD", left=left), scope="account's"))
    return found


@dataclass
class _Balance(_Figures):
    currency: Literal["USD", "CNY"]
    total_balance: float


def _deepseek(get: Callable[[str], Any]) -> list[Allowance]:
    balances = jsonio.parse(list[_Balance], jsonio.dig(get("/user/balance"), "balance_infos"))
    return [Allowance(Count(balance.currency, left=balance.total_balance)) for balance in balances]
