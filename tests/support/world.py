"""Built-in services, each played by a loopback server of its own.

Test modules import it and then load it as a plugin, too late for pytest to rewrite it: PYTEST_DONT_REWRITE
"""

from contextlib import ExitStack
from dataclasses import replace

import pytest

import exarch
from exarch.accounts.hosts import service_for_prefix
from exarch.accounts.service import Key
from exarch.accounts.table import BUILT_IN
from exarch.transport.network import Network
from tests.support import command, launcher
from tests.support.vendor import KEY, Vendor

HELLO = exarch.Request([{"role": "user", "content": "Hello"}])


class World:
    """`world.add("openai", "gpt-x")` gives that service a key and a listing. `world.open()` gives a new bureau."""

    def __init__(self, stack, monkeypatch, home, clock):
        self._stack, self._monkeypatch, self._home, self.clock = stack, monkeypatch, home, clock
        self._vendors = {}
        self._unused = stack.enter_context(Vendor())

    def add(self, name, *models, key=KEY):
        vendor = self._vendors[name] = self._serving(models)
        auth = service_for_prefix(name).auth
        if key and isinstance(auth, Key):
            self._monkeypatch.setenv(auth.variables[0], key)
        return vendor

    def declare(self, name, *models, protocol="openai"):
        vendor = self._serving(models)
        vendor.declare(self._home, name, protocol)
        return vendor

    def prices(self, *entries):
        """Allow side requests, and serve OpenRouter's public catalog without having an account there."""
        self.go_online()
        return self.add("openrouter", *entries, key=None)

    def go_online(self):
        self._monkeypatch.delenv("EXARCH_OFFLINE", raising=False)

    def _serving(self, models):
        vendor = self._stack.enter_context(Vendor())
        vendor.models = [model if isinstance(model, dict) else {"id": model} for model in models]
        return vendor

    @property
    def addresses(self):
        names = ("issuer", *(service.name for service in BUILT_IN), *self._vendors)
        return {name: self._vendors.get(name, self._unused).url for name in names}

    @property
    def environment(self):
        """What the launcher needs to run the command in this world."""
        return launcher.environment(self._unused.url, **self.addresses)

    def open(self, **options):
        return exarch.Bureau.open(services=self.addresses, **{"clock": self.clock, **options})

    def run(self, *arguments, **variables):
        return command.run(*arguments, program=launcher.PROGRAM, env=self.environment | variables)


class Everywhere(Network):
    """Leads every address to one loopback server, and notes where each request was meant to go."""

    def __init__(self, vendor):
        super().__init__()
        self._vendor, self.sent = vendor, []

    def bound_to(self, recipient):
        return self

    def send(self, request):
        self.sent.append(request)
        return super().send(replace(request, url=f"{self._vendor.origin}/{request.url.partition('://')[2]}"))

    def urls(self, method):
        return [request.url.partition("?")[0] for request in self.sent if request.method == method]


@pytest.fixture
def everywhere(vendor, monkeypatch, tmp_path):
    """A transport for a bureau whose services keep their real addresses."""
    monkeypatch.chdir(tmp_path)
    return Everywhere(vendor)


@pytest.fixture
def world(monkeypatch, home, clock, tmp_path):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    with ExitStack() as stack:
        yield World(stack, monkeypatch, home, clock)


def priced(name, prompt="0.000002", completion="0.00001", **more):
    """An entry of OpenRouter's listing. `more` are its other prices."""
    return {"id": name, "context_length": 200_000, "pricing": {"prompt": prompt, "completion": completion, **more}}


def endpoints(*upstreams):
    """OpenRouter's answer for a model's upstreams, from (tag, window) pairs."""
    pricing = {"prompt": "0.000001", "completion": "0.000004", "discount": 0}
    found = [{"tag": tag, "context_length": window, "pricing": pricing} for tag, window in upstreams]
    return {"data": {"endpoints": found}}
