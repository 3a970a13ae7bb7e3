"""The flags that choose a model, which several commands share."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import click

from exarch.cli import output
from exarch.types.settings import EFFORT_LADDER, Effort, Timeouts

if TYPE_CHECKING:
    from exarch.bureau import Bureau
    from exarch.provider import Provider
    from exarch.selection.project_default import UnchosenError
    from exarch.selection.roles import Roles
    from exarch.types.completer import Choice

Command = Callable[..., Any]
_CHOICE_FLAGS = (
    click.option("-m", "--model", help="The model. `exarch use` sets this project's default."),
    click.option("-p", "--provider", "account", metavar="ACCOUNT", help="The account, or `embedded`."),
    click.option("--via", metavar="TAGS", help="A router's upstreams, separated by commas, most preferred first."),
)
_OTHER_FLAGS = (
    click.option("--effort", type=click.Choice(EFFORT_LADDER, case_sensitive=False), help="How hard it reasons."),
    click.option("--max-tokens", type=click.IntRange(1), metavar="N", help="The longest reply."),
    click.option("--temperature", type=click.FloatRange(0), metavar="T", help="How freely it samples."),
    click.option(
        "--timeout", type=click.FloatRange(0.001), metavar="SECONDS", help="The longest that a call may take."
    ),
    click.option(
        "--fallback", multiple=True, metavar="MODEL", help="Who answers if the model cannot. Repeat for more."
    ),
    click.option("--cache", is_flag=True, help="Answer a repeated request from disk."),
    click.option("--role", multiple=True, metavar="NAME=MODEL", help="Bind a role to a model."),
    click.option("--role-provider", multiple=True, metavar="NAME=ACCOUNT", help="A role's account."),
    click.option("--role-via", multiple=True, metavar="NAME=TAGS", help="A role's upstreams."),
)


@functools.cache
def bureau() -> Bureau:
    """The command's bureau. It takes the keys out of the environment, so that a browser or worker inherits none."""
    from exarch.bureau import Bureau

    return Bureau.open(scrub=True)


def pick_or_raise(error: UnchosenError, account: str | None, via: str | None, *, quiet: bool = False) -> Choice:
    """Ask the person at the terminal, if there is one."""
    if not output.interactive():
        raise error
    from exarch.cli.picker import pick

    if not quiet:
        output.tell(error.reason)
    return pick(bureau(), account, via)


@dataclass(frozen=True)
class Selected:
    model: str | None
    account: str | None
    via: str | None
    effort: Effort | None
    max_tokens: int | None
    temperature: float | None
    timeout: float | None
    fallback: tuple[str, ...]
    cache: bool
    role: tuple[str, ...]
    role_provider: tuple[str, ...]
    role_via: tuple[str, ...]

    @property
    def _settings(self) -> dict[str, Any]:
        tuning = {"effort": self.effort, "max_tokens": self.max_tokens, "temperature": self.temperature}
        timeouts = self.timeout and Timeouts(deadline=self.timeout)
        return tuning | {"timeouts": timeouts, "fallback": self.fallback, "cache": self.cache}

    def provider(self) -> Provider:
        from exarch.selection.project_default import UnchosenError

        try:
            return bureau().connect(self.model, account=self.account, via=self.via, **self._settings)
        except UnchosenError as error:
            choice = pick_or_raise(error, self.account, self.via)
        provider = bureau().connect(choice.model, account=choice.account, via=choice.via, **self._settings)
        if self.account is None and self.via is None:  # flags are for one run
            bureau().remember(provider.choice)
            output.tell("Remembered for this project. `exarch use` changes it.")
        return provider

    def roles(self) -> Roles[Provider]:
        from exarch.selection.roles import Roles

        return Roles.from_flags(bureau(), self.role, self.role_provider, self.role_via, **self._settings)


def selecting(command: Command) -> Command:
    """Give a command the selecting flags, gathered in its `selected` argument."""

    @functools.wraps(command)
    def gathered(**options: Any) -> Any:
        return command(selected=Selected(*(options.pop(flag.name) for flag in fields(Selected))), **options)

    return choosing(_flagged(gathered, _OTHER_FLAGS))


def choosing(command: Command) -> Command:
    """Give a command the `model`, `account` and `via` flags."""
    return _flagged(command, _CHOICE_FLAGS)


def _flagged(command: Command, flags: Sequence[Callable[[Command], Command]]) -> Command:
    for flag in reversed(flags):
        command = flag(command)
    return command
