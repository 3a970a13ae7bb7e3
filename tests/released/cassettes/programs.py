"""Users' tests, as the cassettes here recorded them with the first release.

To record them again, check out f57f772, and from its root run this file with that root as PYTHONPATH.
"""

import enum
import json
import os
import tempfile
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, HttpUrl

import exarch

HERE = Path(__file__).parent
PNG = b"\x89PNG\r\n\x1a\n" + bytes(24)
TARGETS = {
    "anthropic": ("anthropic", "claude-haiku-4-5"),
    "anthropic-adaptive": ("anthropic", "claude-sonnet-5-5"),
    "openai": ("openai", "gpt-6-luna"),
    "gemini": ("gemini", "gemini-2.5-flash"),
    "deepseek": ("deepseek", "deepseek-flash"),
    "qwen": ("qwen", "qwen-flash"),
    "openrouter": ("openrouter", "anthropic/claude-sonnet-5.5"),
    "xai": ("xai", "grok-4.3"),
    **{f"url-{wire}": (wire, "my-model") for wire in ("openai", "openai-responses", "anthropic", "gemini")},
}


class Mood(enum.Enum):
    glad = "glad"
    cross = "cross"


class Source(BaseModel):
    page: HttpUrl | None = None


class Label(BaseModel):
    """A review's label."""

    mood: Mood = Field(description="How the writer feels")
    stars: int = Field(ge=1, le=5)
    sources: list[Source] = []


def tide(port: str, days: int = 1, unit: Literal["m", "ft"] = "m") -> str:
    """High water at a port.

    Args:
        port: Its name.
    """
    return f"{port} at 06:10"


def connector(target, url):
    name, model = TARGETS[target]
    if target.startswith("url-"):
        return lambda **options: exarch.connect(model, url=url, protocol=name, **options)
    bureau = exarch.Bureau.open(services={name: url})
    return lambda **options: bureau.connect(model, account=name, **options)


def everything(connect, target):
    provider = connect()
    yield provider.ask("Why is the sky blue?").text
    yield provider.ask(" Two ", "parts\n", system="Be brief.").text
    yield connect(effort="high", max_tokens=9000).ask("Think hard.").text
    yield connect(max_tokens=5).ask("Say little.").text
    if target != "anthropic-adaptive":
        yield connect(temperature=0.5, top_p=0.9).ask("Be warm.").text
    with provider.stream("Stream é 😀 \u2028") as stream:
        yield "".join(stream)
    if target != "deepseek":
        yield provider.ask("What is this?", PNG).text
    yield provider.ask("Label: lovely", schema=Label, system="You label.").value.model_dump(mode="json")
    yield provider.ask("Label: mend", schema=Label).value.model_dump(mode="json")
    yield provider.ask("List: ports", schema=list[str]).value
    yield provider.ask("Tides: Oban and Wick?", tools=[tide]).text
    yield provider.ask("Tides: wrongly", tools=[tide]).text
    chat = provider.chat("Be kind.", tools=[tide])
    yield [chat.ask(text).text for text in ("Hello", "Tides: again?", "Thanks")]
    shots = [("system", "Rhyme."), ("user", "cat"), ("assistant", "hat"), ("developer", "Be terse."), ("user", "dog")]
    yield provider.complete(exarch.Request([{"role": role, "content": text} for role, text in shots])).text
    parts = [{"type": "text", "text": text} for text in ("One", " ", "two ")]
    in_parts = [{"role": role, "content": parts} for role in ("system", "user")]
    yield provider.complete(exarch.Request(in_parts, schema=Source)).text
    form = {"type": "json_schema", "json_schema": {"name": "source", "schema": Source.model_json_schema()}}
    yield provider.ask("In JSON", options={"response_format": form, "extra_body": {"seed": 1}}).text
    template = "Label: by this codebook. " * 20 + "\n\n{text}"
    run = provider.map(["Lovely.", "It broke.", "Loud."], template, schema=Label, system="You label.", progress=False)
    yield [row.text for row in run]
    if not target.startswith("url-") and target != "openrouter":
        yield [row.text for row in provider.map(["one", "two", "three"], max_cost=0.01, progress=False)]
    yield exarch_error(lambda: provider.ask("Overflow"))
    yield provider.ask("Flaky").text


def exarch_error(call):
    try:
        call()
    except exarch.ProviderError as error:
        return type(error).__name__


def _record():
    from exarch.testing import use_cassette
    from tests.support.vendor import KEY, Vendor, failure, overflow
    from tests.support.wires import Turn

    def reply(request):
        text, number = request.text, len(vendor.posts)
        if "Overflow" in text:
            return overflow()
        if "Flaky" in text and "Flaky" not in vendor.posts[-2].text:
            return failure(503, headers={"retry-after": "0.01"})
        if "Label: mend" in text and "does not match" not in text:
            return '{"mood": "bored"}'
        if "Label:" in text:
            return json.dumps({"mood": "glad", "stars": 1 + len(text) % 5})
        if "List:" in text:
            return '{"value": ["Oban"]}' if "value" in text else '["Oban"]'
        if "Tides:" in text and "06:10" not in text and "invalid arguments" not in text:
            calls = [("tide", {"days": "x"})] if "wrongly" in text else [("tide", {"port": port}) for port in "AB"]
            return Turn("Looking.", reasoning="Hmm", calls=calls)
        return Turn(f"Reply number {number}.", reasoning="Well" * (number % 2))

    expected = {}
    for target, (name, model) in TARGETS.items():
        variable = {"qwen": "DASHSCOPE"}.get(name, name.upper()) + "_API_KEY"
        os.environ.update({"EXARCH_HOME": tempfile.mkdtemp(), variable: KEY})
        with Vendor() as vendor, use_cassette(HERE / f"{target}.yaml", "all"):
            vendor.models, vendor.default = [{"id": model}], reply
            expected[target] = list(everything(connector(target, vendor.url), target))
        del os.environ[variable]
    (HERE / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    _record()
