"""Secrets are planted in every place that holds one, and looked for everywhere that they must not be."""

import copy
import json
import logging
import os
import pickle
import sys
import traceback
from contextlib import suppress
from pathlib import Path

import pytest

import exarch
from exarch.cli import main
from exarch.types.secret import Secret
from tests.support import launcher
from tests.support.command import run
from tests.support.issuer import Issuer, Plan, sign_in
from tests.support.vendor import MODEL, Answer, failure, stall
from tests.support.wires import frame

MARK = "PLANTED"
ENV, SAVED, GIVEN, STRAY = (f"sk-{place}/{MARK}-0123" for place in ("env", "saved", "given", "stray"))
ONCE = exarch.RetryPolicy(transient_attempts=2, rate_attempts=2)


def credential(request):
    headers = request.headers
    return headers.get("x-api-key") or headers.get("x-goog-api-key") or headers["authorization"].split()[-1]


# Each sends the key straight back, as careless servers and proxies do.
FAULTS = {
    "401": lambda key: failure(401, f"Incorrect key: {key}", {"x-echo": key}),
    "429": lambda key: failure(429, f"{key} is limited", {"retry-after": "0", "x-echo": key}),
    "500": lambda key: Answer(f"<html>Authorization: {key}</html>".encode(), 500),
    "escaped": lambda key: Answer(json.dumps({"error": {"message": key}}).replace("/", "\\/").encode(), 400),
    "redirect": lambda key: Answer(b"", 307, {"location": f"http://127.0.0.1/?key={key}"}),
    "frame": lambda key: Answer([frame({"type": "error", "error": {"message": key}})], headers={"x-echo": key}),
    "junk": lambda key: Answer(f"data: {key}\n\n".encode()),
    "long-junk": lambda key: Answer(f"{key} ".encode() * 100, headers={"content-type": "text/html"}),
    "echo": lambda key: Answer({"headers": {"authorization": key}}),
    "stall": lambda key: stall("Half", "reset"),
}


def as_asked(request):
    """The fault that the prompt names, or else a good reply."""
    named = [fault for name, fault in FAULTS.items() if f"<{name}>" in request.text]
    return named[0](credential(request)) if named else "Hello there."


@pytest.fixture
def issuer():
    with Issuer() as server:
        yield server


@pytest.fixture
def plan(issuer):
    with Plan(issuer) as server:
        server.default = as_asked
        yield server


@pytest.fixture
def env(vendor, plan):
    vendor.default = as_asked
    vendor.pages["/key"] = vendor.pages["/user/balance"] = lambda request: FAULTS["401"](credential(request))
    vendor.pages["/broken/models"] = lambda request: FAULTS["500"](credential(request))
    return launcher.environment(vendor.url, xai=f"{vendor.origin}/broken", **plan.addresses)


@pytest.fixture
def bureau(env, clock):
    return exarch.Bureau.open(services=json.loads(env[launcher.VARIABLE]), clock=clock)


@pytest.fixture
def leaks(issuer):
    """The stretches of some text that surround a secret."""

    def find(text):
        text = text.decode("latin-1") if isinstance(text, bytes) else text
        # Half of a secret is a leak too.
        marks = (MARK, "sk-env", "sk-saved", "sk-given", *(token[-24:-12] for token in issuer.issued))
        return [text[max(at - 100, 0) : at + 40] for mark in marks if (at := text.find(mark)) >= 0]

    return find


def files_that_leak(folder, leaks):
    files = (path for path in folder.rglob("*") if path.is_file() and path not in exarch.credential_files())
    return {path: found for path in files if (found := leaks(path.read_bytes()))}


def test_a_secret_does_not_show_copy_or_pickle():
    secret = Secret(ENV)
    assert MARK not in f"{secret} {secret!r} {secret.fingerprint} {secret.last_four}"
    for way in (pickle.dumps, copy.copy):
        with pytest.raises(TypeError):
            way(secret)


def every_form(value):
    forms = [repr(value), str(value), getattr(value, "_repr_html_", str)(), repr(getattr(value, "__dict__", ""))]
    if isinstance(value, BaseException):
        forms += traceback.format_exception(value)
        forms += [every_form(value.__context__)] if value.__context__ else []
    with suppress(TypeError, AttributeError, pickle.PicklingError):  # refusing to pickle leaks nothing
        forms.append(pickle.dumps(value).decode("latin-1"))
    return "\n".join(forms)


@pytest.mark.parametrize("account", ["anthropic", "openai", "deepseek", "gemini", "chatgpt"])
def test_no_value_error_or_log_of_the_library_holds_one(bureau, account, leaks, monkeypatch, caplog, capfd, tmp_path):
    caplog.set_level(logging.DEBUG)
    for variable in ("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "XAI_API_KEY"):
        monkeypatch.setenv(variable, ENV)
    exarch.Wallet().set_key("openai", SAVED)
    sign_in(bureau)
    provider = bureau.connect(MODEL, account=account, key=GIVEN if account == "deepseek" else None, retry=ONCE)
    chat = provider.chat(record=tmp_path / "talk.jsonl")
    values = [bureau, provider, chat, chat.ask("Hi"), bureau.providers(), bureau.available(), bureau.models()]
    values += [bureau.limits(), exarch.Wallet()]
    for name in FAULTS:
        with pytest.raises(exarch.ProviderError) as caught:
            provider.ask(f"<{name}>")
        values.append(caught.value)
    for value in values:
        assert leaks(every_form(value)) == []
    assert caplog.records and leaks(caplog.text + "".join(capfd.readouterr())) == []
    assert files_that_leak(tmp_path, leaks) == {}


BROWSER = f"{sys.executable} -c 'import sys, urllib.request; urllib.request.urlopen(sys.argv[1])' %s"


def steps(vendor, tmp_path):
    """Each command line, with the exit status that shows that it took the path it is there for."""

    def step(status, *arguments, stdin="", **env):
        return {"status": status, "arguments": [*map(str, arguments)], "stdin": stdin, "env": env}

    for name, text in {
        "declared/config.toml": f'[services.lab]\nurl = "{vendor.url}"\nkey = "{STRAY}"',
        "syntax/config.toml": f"[services.lab]\nkey = {STRAY}",
        "torn/keys.json": f'{{"keys": {{"openai": "{STRAY}',
        "shape/logins.json": f'{{"accounts": ["{STRAY}"]}}',
    }.items():
        (path := tmp_path / "spoiled" / name).parent.mkdir(parents=True)
        path.write_text(text)
        yield step(2, "providers", EXARCH_HOME=str(path.parent))
    yield step(0, "providers", "add", "lab", vendor.url)
    yield step(2, "providers", "add", "other", f"{vendor.url}?key={STRAY}")
    yield step(0, "providers", "set-key", "lab", stdin=SAVED)
    yield step(0, "providers", "set-key", "deepseek", stdin=SAVED)
    yield step(2, "providers", "set-key", "lab", STRAY)
    yield step(2, "providers", "set-key", "lab", stdin=f"{STRAY}\n{STRAY}")
    yield step(2, "providers", "set-key", "lab", stdin=STRAY, PYTHON_KEYRING_BACKEND="tests.support.managers.Locked")
    yield from [step(0, "login", BROWSER=BROWSER)] * 2
    for flags in ([], ["--json"]):
        yield step(0, "providers", *flags)
        yield step(None, "models", "--fresh", *flags)
        yield step(None, "limits", *flags)
    yield step(0, "use", MODEL, "-p", "lab")
    yield step(0, "ask", "Hi", "--record", tmp_path / "work/talk.jsonl")
    yield step(2, "ask", "Hi", "-m", "unlisted")
    yield step(2, "ask", "Hi", "-m", MODEL, "-p", "qwen", DASHSCOPE_API_KEY=f"{STRAY}\nX: y")
    yield step(1, "ask", "<401>", "-m", MODEL, "-p", "chatgpt")  # which refreshes
    yield step(1, "ask", "<frame>", "--json", "-m", MODEL, "-p", "deepseek")
    rows = "Hi\n<escaped>\n<frame>\n<junk>\n"
    yield step(1, "batch", "-t", "{text}", "-o", tmp_path / "work/out.jsonl", "--json", stdin=rows)
    yield step(0, "logout")
    yield step(0, "providers", "forget-key", "deepseek")
    yield step(0, "providers", "remove", "lab")


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_no_command_shows_or_writes_one(vendor, issuer, env, leaks, tmp_path, home):
    (work := tmp_path / "work").mkdir()
    planned = list(steps(vendor, tmp_path))
    assert {step["arguments"][0] for step in planned} == set(main.list_commands(None))
    env |= dict.fromkeys(("DEEPSEEK_API_KEY", "OPENROUTER_API_KEY", "XAI_API_KEY"), ENV)
    env |= {"EXARCH_OFFLINE": "0", "PYTHONPATH": str(Path(__file__).parents[1]), "DISPLAY": "", "TERM": ""}
    done = run(program=[sys.executable, "-m", "tests.support.session"], stdin=json.dumps(planned), env=env, cwd=work)
    assert done.returncode == 0, done.stderr
    for step, result in zip(planned, json.loads(done.stdout), strict=True):
        assert step["status"] in (None, result["status"]) and "Traceback" not in result["output"], (step, result)
        assert leaks(result["output"]) == [], step
    assert {credential(request) for request in vendor.posts} == {ENV, SAVED}
    assert issuer.refreshes == issuer.revoked == ["oaiapp_1"]
    assert files_that_leak(home, leaks) == files_that_leak(work, leaks) == {}
    assert [leaks(path.read_bytes()) for path in exarch.credential_files()] == [[], []]  # all were withdrawn
