"""The searchable lists on a terminal: a model, and then its upstream."""

from contextlib import suppress
from typing import TYPE_CHECKING

from exarch.cli import output
from exarch.cli.search_list import SearchList
from exarch.errors import ConfigError, ProviderError
from exarch.selection import project_default
from exarch.types.completer import Choice

if TYPE_CHECKING:
    from exarch.bureau import Bureau


def pick(bureau: Bureau, account: str | None = None, via: str | None = None) -> Choice:
    """Ask for a model, of one account or of any. For a router's, ask for the upstream too, unless `via` says."""
    rows = bureau.models(account=account)
    if not rows:
        raise ConfigError(" ".join(("There is no model to pick.", *rows.notes)))
    for note in rows.notes:
        output.tell(note)
    saved = None
    with suppress(ConfigError):  # picking is how a damaged file is replaced
        saved = project_default.remembered(bureau.holdings.app)
    names = [(row.account, row.model) for row in rows]
    current = names.index((saved.account, saved.model)) if saved and (saved.account, saved.model) in names else 0
    heading, *lines = str(rows).split("\n")
    row = rows[SearchList("Model", heading, lines, current).ask()]
    if via is None and project_default.account_named(bureau.holdings.store, row.account).service.routes:
        via = _pick_upstream(bureau, row.account, row.model)
    return bureau.check(row.model, account=row.account, via=via)


def _pick_upstream(bureau: Bureau, account: str, model: str) -> str | None:
    try:
        rows = bureau.upstreams(model, account=account)
    except ProviderError as error:
        output.tell(f"Its upstreams could not be listed, so {account} will choose. {error.summary}")
        return None
    if not rows:
        return None
    heading, *lines = str(rows).split("\n")
    picked = SearchList("Via", heading, [f"any: {account} chooses for each request", *lines]).ask()
    return rows[picked - 1].via if picked else None
