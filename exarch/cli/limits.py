"""`exarch limits`."""

import click

from exarch.cli import output
from exarch.cli.selecting import bureau


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array, with one object for each account.")
@click.option("--forget", is_flag=True, help="Drop the holds first, for a limit that has been raised.")
def limits(as_json: bool, forget: bool) -> None:
    """Show what is left of each account.

    Balances are read now. Rate limits and refusals are the last that exarch saw on this computer. No model is called.
    """
    from exarch.catalog.choosing import require_accounts

    if forget:
        bureau().holdings.rations.forget()
        output.tell("The holds are forgotten.")
        if not bureau().available():  # they may have been those of a program's own key=
            return
    require_accounts(bureau().holdings.store)
    cards = bureau().limits()
    if as_json:
        output.show_json([card.to_json() for card in cards])
    else:
        output.show(cards)
    for note in cards.notes:
        output.tell(note)
