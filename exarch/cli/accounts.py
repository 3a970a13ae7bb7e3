"""The accounts screen, and signing in and out."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from exarch.accounts.service import PROTOCOLS, Key
from exarch.cli import output
from exarch.cli.selecting import bureau
from exarch.types.secret import LONGEST_KEY

if TYPE_CHECKING:
    from exarch.accounts.service import Service
    from exarch.accounts.wallet import Wallet


class _Discreet(click.Command):
    """click's own complaint about a stray argument would quote it, and it is most likely a key."""

    allow_extra_args = True

    def invoke(self, ctx: click.Context) -> Any:
        if ctx.args:
            reason = "A key is never an argument, which `ps` and shell history show: type or pipe it into set-key."
            raise click.UsageError(f"There are too many arguments. {reason}", ctx)
        return super().invoke(ctx)


@click.group(invoke_without_command=True, short_help="Show the accounts, or change keys and endpoints.")
@click.option("--json", "as_json", is_flag=True, help="Print the accounts as a JSON list.")
@click.option("--all", "every", is_flag=True, help="Add the services that have no credential.")
@click.pass_context
def providers(context: click.Context, as_json: bool, every: bool) -> None:
    """Show the accounts that are in force, or change keys and endpoints."""
    if context.invoked_subcommand:
        return
    from exarch.accounts.entries import Entries, entries

    found = entries(bureau().holdings.store, every=every)
    shown = Entries(entry for entry in found if every or entry.in_force)
    if as_json:
        output.show_json([asdict(entry) for entry in shown])
    elif shown:
        output.show(shown)
    if not every:
        lead = "" if shown else "No account is set up. "
        output.tell(f"{lead}`exarch providers --all` shows every service, with the variable for its key.")
    for note in found.notes:
        output.tell(note)


@providers.command(cls=_Discreet)
@click.argument("name")
@click.argument("url")
@click.option("--protocol", default="openai", metavar="|".join(PROTOCOLS), help="Its wire. The default is openai.")
@click.option("--keyless", is_flag=True, help="The server asks for no key.")
def add(name: str, url: str, protocol: str, keyless: bool) -> None:
    """Declare an endpoint. URL is the part before /chat/completions."""
    service = _wallet().add_endpoint(name, url, protocol, keyless=keyless)
    output.tell(f"Added {service.name} at {service.url}.")
    if variable := _variable_in_force(service):
        output.tell(f"It will be sent the key in {variable}.")
    elif isinstance(service.auth, Key):
        output.tell(service.how_to_give_key())
        output.tell("If the server asks for no key, remove it and add it again with --keyless.")


@providers.command()
@click.argument("name")
def remove(name: str) -> None:
    """Withdraw an endpoint, and its saved key."""
    output.tell(f"Removed {_wallet().forget_endpoint(name).name}.")


@providers.command("set-key", cls=_Discreet)
@click.argument("name")
def set_key(name: str) -> None:
    """Save a key, from a hidden prompt or stdin."""
    wallet = _wallet()
    service = wallet.keyed(name)
    wallet.set_key(service.name, _read_key(service))
    output.tell(f"Saved the key for {service.name}. {wallet.vault()}")
    if variable := _variable_in_force(service):
        output.tell(f"{variable} is set, and outranks it.")


@providers.command("forget-key", cls=_Discreet)
@click.argument("name")
def forget_key(name: str) -> None:
    """Delete a saved key."""
    wallet = _wallet()
    service = wallet.keyed(name)
    had_one = wallet.forget_key(service.name)
    output.tell(f"Forgot the key saved for {service.name}." if had_one else f"No key is saved for {service.name}.")
    if variable := _variable_in_force(service):
        output.tell(f"{variable} is set, and stays in force.")


@click.command()
@click.argument("account", required=False)
@click.option("--new", is_flag=True, help="Add an account beside those that there are.")
@click.option("--no-browser", is_flag=True, help="Print the address, and take the pasted redirect. For SSH.")
def login(account: str | None, new: bool, no_browser: bool) -> None:
    """Sign in to a ChatGPT plan. ACCOUNT names one to sign in again."""
    output.tell(f"Signed in as {bureau().login(account, new=new, browser=not no_browser)}.")


@click.command()
@click.argument("account", required=False)
def logout(account: str | None) -> None:
    """Sign out of a ChatGPT plan. With several, name the ACCOUNT."""
    if bureau().logout(account):
        output.tell("Signed out.")
    else:
        output.tell("Signed out here, but the issuer did not confirm. You can disconnect exarch in ChatGPT's settings.")


def _wallet() -> Wallet:
    from exarch.accounts.wallet import Wallet

    return Wallet()


def _variable_in_force(service: Service) -> str | None:
    found = bureau().holdings.store.from_environment(service)
    return found[0] if found else None


def _read_key(service: Service) -> str:
    if sys.stdin is None:
        return ""
    if sys.stdin.isatty():
        return str(click.prompt(f"Key for {service.name}", hide_input=True, err=True))
    return sys.stdin.buffer.read(LONGEST_KEY + 1).decode(errors="replace")
