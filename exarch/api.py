"""The top-level functions, which go through one shared bureau."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

from exarch.bureau import Fallbacks, shared_bureau
from exarch.chat.attachments import Part
from exarch.provider import OneAsk, Provider
from exarch.types.cancel import Cancel
from exarch.types.price import Price
from exarch.types.reply import Reply
from exarch.types.settings import Effort, RetryPolicy, Timeouts

if TYPE_CHECKING:
    from exarch.accounts.entries import Entries
    from exarch.catalog.rows import ModelRows
    from exarch.rations.survey import Survey


def connect(
    model: str | None = None,
    *,
    account: str | None = None,
    via: str | Iterable[str] | None = None,
    effort: Effort | None = None,
    temperature: float | None = None,
    top_p: float | None = None,
    max_tokens: int | None = None,
    url: str | None = None,
    protocol: str | None = None,
    key: str | None = None,
    retry: RetryPolicy | None = None,
    timeouts: Timeouts | None = None,
    headers: Mapping[str, str] | None = None,
    price: Price | None = None,
    fallback: Fallbacks = (),
    cache: bool | str | os.PathLike[str] = False,
    cancel: Cancel | None = None,
) -> Provider:
    """A provider for `model`, from the one account that lists it. With no model, this project's remembered one.

    `account` names the account, and `via` a router's upstreams. `url` gives an endpoint for this process only: it is
    the prefix before `/chat/completions` or `/models`, speaks `protocol`, and is sent `key` and never any other.
    `fallback` names who serves a request that this provider cannot, and `cache` answers a repeated one from disk.
    """
    return shared_bureau().connect(
        model, account=account, via=via, effort=effort, temperature=temperature, top_p=top_p, max_tokens=max_tokens,
        url=url, protocol=protocol, key=key, retry=retry, timeouts=timeouts, headers=headers, price=price,
        fallback=fallback, cache=cache, cancel=cancel,
    )  # fmt: skip


class _Connecting(TypedDict, total=False):
    model: str | None
    account: str | None
    via: str | Iterable[str] | None
    effort: Effort | None
    temperature: float | None
    top_p: float | None
    max_tokens: int | None
    url: str | None
    protocol: str | None
    key: str | None
    retry: RetryPolicy | None
    timeouts: Timeouts | None
    headers: Mapping[str, str] | None
    price: Price | None
    fallback: Fallbacks
    cache: bool | str | os.PathLike[str]


class _Asking(_Connecting, OneAsk):
    pass


@overload
def ask(*parts: Part, schema: None = None, **options: Unpack[_Asking]) -> Reply[None]: ...
@overload
def ask[T](*parts: Part, schema: type[T], **options: Unpack[_Asking]) -> Reply[T]: ...
@overload
def ask(*parts: Part, schema: object, **options: Unpack[_Asking]) -> Reply[Any]: ...
def ask(*parts: Part, schema: object = None, **options: Any) -> Reply[Any]:
    """`connect(…).ask(…)` in one call, with the options of both."""
    connecting = {name: options.pop(name) for name in _Connecting.__optional_keys__ & options.keys()}
    cancel = options.get("cancel")  # `ask` explains a wrong one
    return (
        shared_bureau()
        .connect(**connecting, cancel=cancel if isinstance(cancel, Cancel) else None)
        .ask(*parts, schema=schema, **options)
    )


def providers(*, all: bool = False) -> Entries:
    """The accounts, with where each one's credential comes from. `all` adds every other service."""
    return shared_bureau().providers(all=all)


def models(filter: str = "", *, account: str | None = None, fresh: bool = False) -> ModelRows:
    """The models whose name or account holds every word of `filter`, with their windows and prices."""
    return shared_bureau().models(filter, account=account, fresh=fresh)


def limits(*, forget: bool = False) -> Survey:
    """What is left of each account, read now. `forget` first drops the holds, for a limit that has been raised."""
    return shared_bureau().limits(forget=forget)


def login(account: str | None = None, *, new: bool = False, browser: bool = True) -> str:
    """Sign in to a ChatGPT plan, and give the account's label. On a remote machine, pass `browser=False`."""
    return shared_bureau().login(account, new=new, browser=browser)


def logout(account: str | None = None) -> bool:
    """Remove a login's tokens and revoke them. False if the issuer did not confirm that."""
    return shared_bureau().logout(account)
