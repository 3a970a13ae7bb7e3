"""The README's, the manual's and the course's code, run with every address led to one loopback stand-in."""

import json
import re
import runpy
from dataclasses import replace
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from opentelemetry import trace

import exarch
from exarch.transport.default import DefaultTransport
from exarch.transport.network import Network
from tests.support.vendor import KEY, MODEL
from tests.support.wires import Turn

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODELS = {
    "anthropic.com": ["claude-sonnet-5-5", "claude-haiku-5-5"],
    "openai.com": ["gpt-6-luna"],
    "deepseek.com": ["deepseek-flash"],
    "openrouter.ai": ["anthropic/claude-sonnet-5.5"],
}


def blocks(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text("utf-8"))


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"(?m)^#+ (.+)", target.read_text("utf-8"))
    return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def simplest(schema, definitions):
    if "$ref" in schema:
        return simplest(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return simplest(schema["anyOf"][0], definitions)
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: simplest(child, definitions) for name, child in schema.get("properties", {}).items()}
    return {"string": "text", "array": [], "boolean": True, "null": None}.get(schema["type"], 1)


def any_answer(request):
    body = request.body
    formats = (body.get("response_format", {}).get("json_schema"), body.get("text"), body.get("output_config"))
    schema = next(filter(None, (each.get("format", each).get("schema") for each in formats if each)), None)
    if prompted := re.search(r"matches this JSON Schema:\\n(.*?\})\"", request.text):
        schema = schema or json.loads(json.loads(f'"{prompted[1]}"'))
    return Turn(json.dumps(simplest(schema, schema.get("$defs"))) if schema else "Air scatters blue.", cost=0.001)


def listing(request):
    names = next((names for host, names in MODELS.items() if host in request.path), ["my-model"])
    return {"data": [{"id": name, "context_window": 200_000} for name in names]}


@pytest.fixture
def everywhere(vendor, monkeypatch, tmp_path):
    class Everywhere(Network):
        def send(self, request):
            return super().send(replace(request, url=f"{vendor.origin}/{request.url.partition('://')[2]}"))

    for service in ("ANTHROPIC", "OPENAI", "DEEPSEEK", "OPENROUTER"):
        monkeypatch.setenv(f"{service}_API_KEY", KEY)
    # A real tracer provider would outlive the test.
    monkeypatch.setattr(
        trace, "set_tracer_provider", lambda own: monkeypatch.setattr(trace, "get_tracer_provider", lambda: own)
    )
    monkeypatch.chdir(tmp_path)
    upstreams = [{"tag": tag, "context_length": 200_000} for tag in ("anthropic", "google-vertex")]
    vendor.default, vendor.pages = any_answer, {"/models": listing, "/endpoints": {"data": {"endpoints": upstreams}}}
    with DefaultTransport.replaced_by(Everywhere()):
        yield


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_a_pages_code_runs(page, everywhere):
    namespace = {"__name__": "__main__"}
    for block in blocks(page):
        exec(compile(block, str(page), "exec", dont_inherit=True), namespace)
    assert namespace.keys() & {"exarch", "completion"}


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("*/README.md")], ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)", page.read_text("utf-8"))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_reference_has_every_name():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert [name for name in exarch.__all__ if f"`{name}" not in reference] == []


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_an_example_runs(example, everywhere, capsys):
    exarch.Bureau.open().remember(exarch.Choice("anthropic", "claude-sonnet-5-5"))
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out.strip()


def test_the_example_notebook_runs(vendor, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vendor.declare(home)
    vendor.default = any_answer
    exarch.Bureau.open().remember(exarch.Choice("lab", MODEL))
    notebook = NotebookClient(nbformat.read(ROOT / "examples" / "09_notebook.ipynb", 4), timeout=60).execute()
    assert "Air scatters blue." in str(notebook.cells[2].outputs)
