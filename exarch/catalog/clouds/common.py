"""What the clouds' listings have in common."""

from collections.abc import Callable, Iterator
from typing import Any

from exarch._util.jsonio import dig
from exarch.accounts.model_table import Entry
from exarch.catalog.listed import Listed, Models
from exarch.errors import ApiError

Listing = Callable[[], Models | None]
"""Gives the account's listing, if there is one to be had."""
NO_SUCH_ROUTE = (404, 405, 501)
_MOST_PAGES = 100


def described(model: str, entry: Entry | None, family: str | None = None) -> Listed:
    """No cloud lists windows, so they come from litellm's table."""
    return Listed(model, dig(entry, "max_input_tokens"), dig(entry, "max_output_tokens"), family=family)


def paged(fetch: Callable[[str | None], Any], entries: str, token: str) -> Iterator[dict[str, Any]]:
    """The entries of every page. `fetch` is given the last page's token."""
    following = None
    for _ in range(_MOST_PAGES):
        page = fetch(following)
        found = dig(page, entries)
        yield from (entry for entry in (found if isinstance(found, list) else ()) if isinstance(entry, dict))
        if not (following := dig(page, token)):
            return
    raise ApiError(f"A listing does not end within {_MOST_PAGES} pages.")


def name_in(entry: Any, field: str) -> str:
    name = dig(entry, field)
    return name if isinstance(name, str) and name.isprintable() and len(name) <= 2048 else ""
