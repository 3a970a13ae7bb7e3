"""`exarch models` and `exarch use`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from exarch.cli import output
from exarch.cli.selecting import bureau, choosing, pick_or_raise
from exarch.errors import ConfigError

if TYPE_CHECKING:
    from exarch.catalog.rows import ModelRows, UpstreamRows
    from exarch.types.completer import Choice


@click.command()
@click.argument("words", metavar="[FILTER]...", nargs=-1)
@click.option("-p", "--provider", "account", metavar="ACCOUNT", help="Only this account's models.")
@click.option("--upstreams", metavar="MODEL", help="List the upstreams that a router serves MODEL through.")
@click.option("--fresh", is_flag=True, help="Ask the services again, whatever is cached.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")
def models(words: tuple[str, ...], account: str | None, upstreams: str | None, fresh: bool, as_json: bool) -> int:
    """List models with their account, window and price.

    A model is shown if its name or account holds every word of FILTER.
    """
    from exarch.catalog.choosing import require_accounts

    if words and upstreams is not None:
        raise click.UsageError("--upstreams lists one model's upstreams, so it takes no FILTER.")
    wanted = " ".join(words)
    if account is None:
        require_accounts(bureau().holdings.store)
    rows: ModelRows | UpstreamRows
    if upstreams is None:
        rows = bureau().models(wanted, account=account, fresh=fresh)
    else:
        rows = bureau().upstreams(upstreams, account=account, fresh=fresh)
    if as_json:
        output.show_json([asdict(row) for row in rows])
    elif rows:
        output.show(rows)
    if not rows:
        output.tell(f"No model matches {wanted!r}." if wanted else "Nothing is listed.")
    for note in rows.notes:
        output.tell(note)
    return output.FAILED if rows.notes and not rows else 0


@click.command()
@click.argument("named", metavar="[MODEL]", required=False)
@choosing
@click.option("--show", is_flag=True, help="Print what is remembered, and change nothing.")
def use(named: str | None, model: str | None, account: str | None, via: str | None, show: bool) -> None:
    """Pick a model, and remember it for this project.

    With no MODEL, a terminal gets a list to search. The project is the enclosing git work tree, or else the working
    directory.
    """
    from exarch.selection import project_default

    if named and model:
        raise click.UsageError("Name the model once: as MODEL or with --model.")
    model = model if named is None else named
    if show:
        if (model, account, via) != (None, None, None):
            raise click.UsageError("--show changes nothing, so it takes no model, account or via.")
        if (saved := project_default.remembered(bureau().holdings.app)) is None:
            raise ConfigError("No model is chosen for this project. `exarch use` picks one.")
        output.show(_described(saved))
        return
    try:
        # A via alone changes the remembered model's upstreams.
        choice = bureau().check(model, account=account, via=via, restore=via is not None)
    except project_default.UnchosenError as error:
        choice = pick_or_raise(error, account, via, quiet=True)
    bureau().remember(choice)
    output.tell(f"{project_default.project_root()} now uses {_described(choice)}.")


def _described(choice: Choice) -> str:
    store = bureau().holdings.store
    label = next((store.label(account) for account in store.known() if account.id == choice.account), choice.account)
    via = f" via {','.join(choice.via)}" if choice.via else ""
    return f"{choice.model} on {label}{via}"
