from pathlib import Path

import pytest

import exarch
from tests.support.clouds.vertex import PROJECT, error
from tests.support.vendor import KEY, Answer

GEMINI, CLAUDE = "gemini-2.5-flash", "claude-sonnet-5-5"
SCOPE = f"/v1/projects/{PROJECT}/locations/global"


def ask(model=GEMINI, **options):
    return exarch.connect(model, account="vertex", **options).ask("Hello")


@pytest.mark.parametrize(
    ("model", "path"),
    [
        (f"publishers/google/models/{GEMINI}", f"/publishers/google/models/{GEMINI}:streamGenerateContent?alt=sse"),
        ("claude-haiku-4-5@20251001", "/publishers/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict"),
        ("openai/gpt-oss-120b-maas", "/endpoints/openapi/chat/completions"),
        ("mistral-medium-3", "/publishers/mistralai/models/mistral-medium-3:streamRawPredict"),
    ],
)
def test_each_publisher_has_its_path_and_the_credential_names_the_project(vertex, model, path):
    assert ask(model).usage.cost > 0
    assert (vertex.last.path, vertex.issued) == (SCOPE + path, 1)


@pytest.mark.parametrize(
    "names",
    [
        ("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"),
        ("VERTEXAI_PROJECT", "VERTEXAI_LOCATION"),
        ("ANTHROPIC_VERTEX_PROJECT_ID", "CLOUD_ML_REGION"),
    ],
)
def test_a_region_costs_a_tenth_more(vertex, setenv, names):
    usual = ask(CLAUDE).usage.cost
    vertex.project, vertex.location = "another", "europe-west1"
    setenv(**dict(zip(names, (vertex.project, vertex.location), strict=True)))
    assert (usual, ask(CLAUDE).usage.cost) == pytest.approx((70e-6, 77e-6))


@pytest.mark.parametrize(
    ("location", "host"), [("global", "aiplatform"), ("eu", "aiplatform.eu.rep"), ("us-east5", "us-east5-aiplatform")]
)
def test_a_location_gives_the_host(setenv, bureau, location, host):
    setenv(GOOGLE_CLOUD_LOCATION=location)
    assert f"https://{host}.googleapis.com" in [entry.url for entry in bureau.providers()]


def test_a_key_needs_no_project_but_keeps_to_a_location(vertex, setenv):
    setenv(GOOGLE_APPLICATION_CREDENTIALS=None, GOOGLE_VERTEX_BASE_URL=None, GOOGLE_API_KEY=KEY)
    bureau = exarch.Bureau.open(services={"vertex": f"{vertex.origin}/v1"})
    bureau.connect(GEMINI, account="vertex").ask("Hello")
    assert vertex.last.path.startswith("/v1/publishers/google/")
    assert GEMINI in [row.model for row in bureau.models(account="vertex")]
    vertex.location = "europe-west1"
    setenv(GOOGLE_CLOUD_PROJECT=PROJECT, GOOGLE_CLOUD_LOCATION=vertex.location)
    bureau.connect(GEMINI, account="vertex").ask("Hello")
    assert "/locations/europe-west1/" in vertex.last.path


def test_the_gemini_apis_key_does_not_displace_default_credentials(vertex, setenv):
    setenv(GOOGLE_API_KEY="a-key-for-the-gemini-api")
    assert ask().text == "Hello there."


def test_claude_never_goes_by_key(vertex, setenv):
    setenv(VERTEX_API_KEY=KEY)
    ask(CLAUDE)
    assert KEY not in str(vertex.last.headers)
    with pytest.raises(exarch.ConfigError, match="Gemini alone"):
        ask(CLAUDE, key=KEY)


def test_credentials_as_text(vertex, setenv, tmp_path):
    setenv(GOOGLE_APPLICATION_CREDENTIALS=None, VERTEXAI_CREDENTIALS=Path(vertex.service_account(tmp_path)).read_text())
    assert ask().text == "Hello there."


def test_a_token_is_replaced_when_it_is_old_or_refused(vertex):
    provider = exarch.connect(GEMINI, account="vertex")
    vertex.tokens.clear()
    vertex.token_life = 60
    provider.ask("Hello"), provider.ask("Hello")
    assert (len({post.headers["authorization"] for post in vertex.posts}), len(vertex.refused)) == (2, 1)


def test_missing_and_revoked_credentials_say_what_to_do(vertex, setenv):
    vertex.token_answer = Answer(b'{"error": "invalid_grant", "error_description": "Account not found"}', 400)
    with pytest.raises(exarch.ConfigError, match=r"(?s)invalid_grant.*gcloud auth"):
        ask()
    setenv(GOOGLE_APPLICATION_CREDENTIALS=None)
    with pytest.raises(exarch.ConfigError, match="GOOGLE_APPLICATION_CREDENTIALS"):
        ask()


def test_an_error_inside_a_list(vertex, bureau):
    vertex.answer(error(429, "RESOURCE_EXHAUSTED", "Resource exhausted. Please try again later."))
    assert bureau.connect(GEMINI, account="vertex").ask("Hello").text == "Hello there."


def test_the_listing(vertex, bureau):
    vertex.published = {"google": ["imagen-4", "gemini-embedding-001", GEMINI], "anthropic": [CLAUDE]}
    rows = {row.model: row.context_window for row in bureau.models(account="vertex")}
    assert {name: window for name, window in rows.items() if "/" not in name} == {GEMINI: 1048576, CLAUDE: 1000000}
    assert "openai/gpt-oss-120b-maas" in rows
