"""The searchable lists on a terminal: a model, and then its upstream."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, cast

import questionary
from prompt_toolkit.filters import Condition, to_filter
from prompt_toolkit.key_binding import KeyBindings, merge_key_bindings
from prompt_toolkit.layout import Dimension
from prompt_toolkit.output import create_output
from questionary.prompts.common import InquirerControl

from exarch.catalog.rows import holds_every_word
from exarch.cli import output
from exarch.errors import ConfigError, ProviderError
from exarch.selection import project_default
from exarch.types.completer import Choice

if TYPE_CHECKING:
    from exarch.bureau import Bureau

_MOST_LINES = 15
_NO_MATCH = questionary.Choice("(nothing matches)")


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
    row = rows[_select("Model", heading, lines, current)]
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
    picked = _select("Via", heading, [f"any: {account} chooses for each request", *lines], 0)
    return rows[picked - 1].via if picked else None


class _Search(InquirerControl):
    """questionary's own search wants one unbroken phrase, and offers every line when none has it."""

    @property
    def filtered_choices(self) -> list[questionary.Choice]:
        wanted = self.search_filter or ""
        self.found_in_search = bool(found := [c for c in self.choices if holds_every_word(str(c.title), wanted)])
        # Someone who types a whole name and Enter means that one, not a longer name above it.
        typed = wanted.casefold().split()
        found.sort(key=lambda choice: str(choice.title).casefold().split()[0] not in typed)
        return found or [_NO_MATCH]


def _select(question: str, heading: str, lines: Sequence[str], start: int) -> int:
    """The index of the line that was picked. Ctrl-C and Esc raise KeyboardInterrupt."""
    choices = [questionary.Choice(line, at) for at, line in enumerate(lines)]
    application = questionary.select(
        question,
        choices,
        instruction=f"(type to search, ↑ ↓ to move, Enter to pick, Esc to leave)\n   {heading}",
        use_search_filter=True,
        use_jk_keys=False,
        output=create_output(sys.stderr),  # stdout may be on its way to a file
    ).application
    window = next(each for each in application.layout.find_all_windows() if isinstance(each.content, InquirerControl))
    control = cast(InquirerControl, window.content)
    control.__class__, control.pointed_at = _Search, start
    window.height = Dimension(max=_MOST_LINES)  # so that what was said before it stays in sight
    window.dont_extend_height = to_filter(True)
    keys = KeyBindings()
    keys.add("enter", eager=True, filter=Condition(lambda: control.get_pointed_at() is _NO_MATCH))(lambda _: None)
    keys.add("escape", eager=True)(lambda event: event.app.exit(exception=KeyboardInterrupt))
    application.key_bindings = merge_key_bindings([application.key_bindings or KeyBindings(), keys])
    picked: int = application.run()
    return picked
