import pytest

from tests.support.clouds.azure import Azure
from tests.support.clouds.bedrock import ACCESS_KEY, SECRET_KEY, Bedrock
from tests.support.clouds.vertex import Vertex
from tests.support.vendor import KEY, Vendor


@pytest.fixture
def setenv(monkeypatch):
    """None removes a variable."""

    def set_all(**variables):
        for name, value in variables.items():
            monkeypatch.delenv(name, raising=False) if value is None else monkeypatch.setenv(name, str(value))

    return set_all


@pytest.fixture(autouse=True)
def no_default_chains(home, tmp_path, setenv):
    """No cloud's library finds the user's files or asks a metadata address, and nothing leaves the machine."""
    with Vendor() as dead_end:
        setenv(HOME=tmp_path, AWS_EC2_METADATA_DISABLED="true", AZURE_TOKEN_CREDENTIALS="EnvironmentCredential")
        setenv(HTTP_PROXY=dead_end.origin, HTTPS_PROXY=dead_end.origin, NO_PROXY="127.0.0.1", CLOUDSDK_CONFIG=None)
        yield
    assert not dead_end.gets + dead_end.posts


@pytest.fixture(autouse=True)
def no_search_for_googles_credentials(monkeypatch):
    from google.auth import _default

    monkeypatch.setattr(_default, "_get_gce_credentials", lambda *_, **__: (None, None))


@pytest.fixture
def bedrock(setenv):
    with Bedrock() as server:
        setenv(AWS_REGION="us-east-1", AWS_ACCESS_KEY_ID=ACCESS_KEY, AWS_SECRET_ACCESS_KEY=SECRET_KEY)
        setenv(AWS_ENDPOINT_URL_BEDROCK_RUNTIME=server.origin)
        yield server


@pytest.fixture
def azure(setenv):
    with Azure() as server:
        server.deployments = {"old": "gpt-4o-2024-08-06", "new": "gpt-5-mini-2025-08-07", "writer": "claude-sonnet-4-5"}
        setenv(AZURE_OPENAI_ENDPOINT=f"{server.origin}/", AZURE_OPENAI_API_KEY=KEY)
        yield server


@pytest.fixture
def vertex(setenv, tmp_path):
    with Vertex() as server:
        setenv(GOOGLE_VERTEX_BASE_URL=server.origin, GOOGLE_APPLICATION_CREDENTIALS=server.service_account(tmp_path))
        yield server
