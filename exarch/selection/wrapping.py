"""Putting `fallback=` and `cache=` around a backend."""

import copy
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from exarch.engine.link import Link
from exarch.engine.ollama import OllamaWindow
from exarch.engine.wrappers.backend import Backend
from exarch.engine.wrappers.fallback import BRIEF, Fallback
from exarch.errors import ConfigError
from exarch.selection.selection import Built, Selection
from exarch.types.app import App


def with_fallback(first: Built, others: Sequence[Built]) -> Built:
    backend, selection = first
    members = [*(_brief(*each) for each in (first, *others[:-1])), others[-1][0]]
    patient = backend if members[0] is not backend else None
    return Fallback(members, patient), replace(selection, fallback=tuple(each for _, each in others))


def _brief(backend: Backend, selection: Selection) -> Backend:
    if selection.retry is None and isinstance(backend, OllamaWindow):
        return OllamaWindow(_brief_link(backend.inner))
    return _brief_link(backend) if selection.retry is None and isinstance(backend, Link) else backend


def _brief_link(link: Link) -> Link:
    link = copy.copy(link)
    link.retry = BRIEF
    return link


def with_cache(built: Built, cache: object, app: App) -> Built:
    from exarch.engine.wrappers.cache import Cached

    if cache is True:
        folder = app.directory("cache")
    elif isinstance(cache, str | os.PathLike):
        folder = Path(cache).expanduser().absolute()
    else:
        raise ConfigError(f"cache takes True or a folder, not a {type(cache).__name__}.")
    if folder.is_file():
        raise ConfigError(f"cache takes a folder, and {folder} is a file. Name a folder, or give True.")
    backend, selection = built
    served_at = [
        (link.target.protocol, "" if link.account.service.in_process else link.base_url) for link in backend.links
    ]
    cached = Cached(backend, folder, [served_at, _what_answers(selection)], selection.tuning.max_tokens)
    return cached, replace(selection, cache=str(folder))


def _what_answers(selection: Selection) -> list[object]:
    tuning = replace(selection.tuning, max_tokens=None)
    own = [selection.choice, tuning, selection.headers_fingerprint]
    return [*own, *map(_what_answers, selection.fallback)]
