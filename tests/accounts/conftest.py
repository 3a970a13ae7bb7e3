import keyring
import pytest

import exarch
from exarch.accounts.table import BUILT_IN
from tests.support import managers


@pytest.fixture
def addresses(vendor):
    """Every built-in service on the loopback vendor, each under a path of its own."""
    return {name: f"{vendor.origin}/{name}" for name in ("issuer", *(service.name for service in BUILT_IN))}


@pytest.fixture
def bureau(addresses, clock):
    return exarch.Bureau.open(services=addresses, clock=clock)


@pytest.fixture
def wallet():
    return exarch.Wallet()


@pytest.fixture
def use_manager(monkeypatch, tmp_path):
    monkeypatch.setenv("TEST_VAULT", str(tmp_path / "vault.json"))

    def use(name):
        backend = getattr(managers, name)()
        monkeypatch.setattr(keyring, "get_keyring", lambda: backend)
        return backend

    return use


@pytest.fixture(params=["file", "manager"])
def either_vault(request, use_manager):
    if request.param == "manager":
        use_manager("Working")


@pytest.fixture
def key_sent(vendor):
    """Makes a call, and gives the key that it carried."""

    def call(provider):
        provider.complete(exarch.Request([{"role": "user", "content": "Hi"}]))
        return vendor.last.headers["authorization"].removeprefix("Bearer ")

    return call
