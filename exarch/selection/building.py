"""Putting together the backend for a choice, and the selection that it pickles as."""

from collections.abc import Callable, Mapping

from exarch.engine.holdings import Holdings
from exarch.engine.link import Link
from exarch.errors import ConfigError, TransientError
from exarch.selection import given_secrets
from exarch.selection.resolving import resolve
from exarch.selection.selection import Built, Selection
from exarch.types.cancel import Cancel
from exarch.types.completer import Choice
from exarch.types.price import Price
from exarch.types.settings import RetryPolicy, Timeouts, Tuning

_RETRY, _TIMEOUTS = RetryPolicy(), Timeouts()


def build(
    holdings: Holdings,
    choice: Choice,
    tuning: Tuning,
    *,
    retry: RetryPolicy | None,
    timeouts: Timeouts | None,
    url: str | None,
    protocol: str | None,
    key: str | None,
    headers: Mapping[str, str] | None,
    price: Price | None,
    cancel: Cancel | None = None,
) -> Built:
    if not (isinstance(retry, RetryPolicy | None) and isinstance(timeouts, Timeouts | None)):
        raise ConfigError("retry takes an exarch.RetryPolicy(…), and timeouts an exarch.Timeouts(…).")
    resolved = resolve(
        holdings.catalog, choice, tuning, url=url, protocol=protocol, key=key, price=price, headers=headers,
        cancel=cancel,
    )  # fmt: skip
    account, listed, target = resolved.account, resolved.listed, resolved.target
    selection = Selection(
        Choice(account.id, listed.id, target.via),
        target.tuning,
        retry,
        timeouts,
        protocol and target.protocol,
        url,
        price,
        None if key is None else given_secrets.remember_key(key),
        given_secrets.remember_headers(headers) if headers else None,
        app=holdings.app,
        addresses=holdings.addresses,
    )
    link = Link(holdings, account, listed, target, retry or _RETRY, timeouts or _TIMEOUTS)
    if _may_be_ollama(link):
        from exarch.engine.ollama import OllamaWindow

        return OllamaWindow(link), selection
    return link, selection


def _may_be_ollama(link: Link) -> bool:
    """Ollama lists every model as `name:tag`. With no listing to be had, the name is as it was typed."""
    service, model = link.account.service, link.target.model
    is_hosted = model.endswith((":cloud", "-cloud"))  # those refuse a long prompt themselves
    if is_hosted or link.target.protocol not in ("openai", "openai-responses", "anthropic"):
        return False
    if service.name == "ollama" or service.url.endswith(":11434/v1"):
        return True
    if not (service.custom and service.url.endswith("/v1")) or service.in_process:
        return False
    listing = link.catalog.models(link.account)
    return ":" in model or (listing.models is None and isinstance(listing.failure, TransientError))


def rebuild(wanted: Selection, holdings_for: Callable[[Selection], Holdings]) -> Built:
    """What an unpickled selection stands for, on this process's own accounts."""
    holdings = holdings_for(wanted)
    built = build(
        holdings, wanted.choice, wanted.tuning, retry=wanted.retry, timeouts=wanted.timeouts, url=wanted.url,
        protocol=wanted.protocol, key=given_secrets.key_of(wanted, holdings.store),
        headers=given_secrets.headers_of(wanted), price=wanted.price,
    )  # fmt: skip
    return wrapped(built, [rebuild(each, holdings_for) for each in wanted.fallback], wanted.cache)


def wrapped(built: Built, fallback: list[Built], cache: object) -> Built:
    if not (fallback or cache):
        return built
    from exarch.selection.wrapping import with_cache, with_fallback

    built = with_fallback(built, fallback) if fallback else built
    return with_cache(built, cache, built[1].app) if cache else built
