import os
import re

import pytest
from hypothesis import HealthCheck, settings

import exarch
from tests.support.clock import FastClock
from tests.support.vendor import Vendor
from tests.support.wires import PROTOCOLS

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
ACCOUNT_VARIABLES = re.compile(
    r"_(API_KEY|PROXY|BASE_URL|API_BASE|AUTH_TOKEN|CUSTOM_HEADERS)$"
    r"|^(AWS|AZURE|GOOGLE|VERTEXAI|OPENAI|OLLAMA|OTEL)_|^HF_TOKEN$",
    re.IGNORECASE,
)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps every test away from the user's accounts, keychain and proxies."""
    for name in [name for name in os.environ if ACCOUNT_VARIABLES.search(name)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("EXARCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("EXARCH_OFFLINE", "1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def vendor():
    with Vendor() as server:
        yield server


@pytest.fixture
def clock():
    return FastClock()


@pytest.fixture
def bureau(home, clock):
    return exarch.Bureau.open(clock=clock)


@pytest.fixture(params=PROTOCOLS)
def protocol(request):
    return request.param


@pytest.fixture
def provider(vendor, bureau):
    """On Chat Completions, with a clock that never waits."""
    return vendor.connect(bureau=bureau)


@pytest.fixture
def any_provider(vendor, bureau, protocol):
    """Runs the test on each of the four wires."""
    return vendor.connect(protocol, bureau=bureau)
