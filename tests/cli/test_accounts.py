import json
import os
import subprocess
import sys

import pytest

import exarch
from tests.support import launcher
from tests.support.command import EXARCH, run
from tests.support.issuer import Issuer, browse
from tests.support.vendor import KEY

URL = "http://127.0.0.1:8080/v1"
posix = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal or a pollable stdin")


def row(name):
    return next(entry for entry in exarch.providers() if entry.id == name)


def test_the_table_shows_each_layer_and_says_where_keys_are_kept(home):
    exarch.Wallet().set_key("openai", "sk-the-saved-one-2222")
    env = {"OPENAI_API_KEY": "sk-from-outside-1111"}
    shown = run("providers", env=env)
    lines = [line.split() for line in shown.stdout.splitlines()]
    assert ["openai", "environment", "OPENAI_API_KEY", "…1111", "…2222"] in lines
    assert len(lines) == 2 and "providers --all" in shown.stderr
    every = [line.split() for line in run("providers", "--all").stdout.splitlines()]
    assert ["anthropic", "none", "ANTHROPIC_API_KEY"] in every and ["deepinfra", "none", "DEEPINFRA_API_KEY"] in every
    assert f"unencrypted in {home / 'keys.json'}" in shown.stderr
    entry = json.loads(run("providers", "--json", env=env).stdout)[0]
    assert entry.items() >= {"id": "openai", "source": "environment", "last_four": "1111", "shadowed": "2222"}.items()


def test_the_help_cuts_no_commands_summary_short():
    commands = run("--help", env={"COLUMNS": "80"}).stdout.partition("Commands:")[2]
    assert "providers" in commands and "..." not in commands


def test_an_endpoints_whole_life():
    added = run("providers", "add", "my lab", f"{URL}/messages", "--protocol", "anthropic")
    assert f"at {URL}.\nSet MY_LAB_API_KEY, or run `exarch providers set-key 'my lab'`." in added.stderr
    assert "--keyless" in added.stderr
    saved = run("providers", "set-key", "my lab", stdin=f"\ufeff{KEY}\r\n", env={"MY_LAB_API_KEY": "sk-from-outside"})
    assert "MY_LAB_API_KEY is set, and outranks it" in saved.stderr
    assert (row("my lab").source, row("my lab").last_four) == ("vault", KEY[-4:])
    assert "Forgot the key" in run("providers", "forget-key", "my lab").stderr
    assert row("my lab").source == "none"
    assert run("providers", "remove", "my lab").returncode == 0
    assert run("providers", "add", "free", URL, "--keyless").returncode == 0
    assert [(entry.id, entry.source) for entry in exarch.providers() if entry.withdrawable] == [("free", "keyless")]


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["providers", "set-key", "openai", KEY], KEY, "never an argument"),
        (["providers", "add", "lab", URL, KEY], "", "never an argument"),
        (["providers", "forget-key", "openai", KEY], "", "never an argument"),
        (["providers", "set-key", KEY], KEY, "No service has that name"),
        (["providers", "set-key", "openai"], "", "not a key"),
        (["logout"], "", "No ChatGPT account is signed in"),
    ],
)
def test_wrong_usage_exits_2_and_saves_nothing(home, arguments, stdin, cause):
    done = run(*arguments, stdin=stdin)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr and KEY not in done.stderr
    assert not (home / "keys.json").exists()


@posix
def test_a_typed_key_is_not_echoed():
    screen, terminal = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen([*EXARCH, "providers", "set-key", "xai"], start_new_session=True, **streams):
        seen = b""
        while b"Key for xai" not in seen:
            seen += os.read(screen, 1000)
        os.write(screen, KEY.encode() + b"\n")
        while b"Saved" not in seen:
            seen += os.read(screen, 1000)
    os.close(screen), os.close(terminal)
    assert KEY.encode() not in seen
    assert row("xai").last_four == KEY[-4:]


@pytest.mark.parametrize("arguments", [["providers"], ["--help"]])
def test_litellm_is_not_imported(arguments):
    done = run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "click" in imported
    assert not imported & {"litellm", "authlib", "requests"}


@pytest.fixture
def issuer(vendor, monkeypatch):
    with Issuer() as server:
        monkeypatch.setenv(*launcher.environment(vendor.url, issuer=server.origin).popitem())
        yield server


@pytest.mark.parametrize("pasted", [True, pytest.param(False, marks=posix)])
def test_login_without_a_browser_then_logout(issuer, pasted):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*launcher.PROGRAM, "login", "--no-browser"], **pipes) as login:
        url = next(line.strip() for line in login.stderr if line.startswith("http"))
        if pasted:
            print("oops", browse(url, follow=False), sep="\n", file=login.stdin, flush=True)
        else:
            browse(url)  # through a forwarded port, with nothing typed
        assert login.stderr.read().endswith("Signed in as chatgpt · ada@example.org.\n")
    assert login.returncode == 0
    assert "chatgpt · ada@example.org  signed in" in run("providers", program=launcher.PROGRAM).stdout
    assert run("logout", program=launcher.PROGRAM).stderr == "Signed out.\n"
    assert issuer.revoked == ["oaiapp_1"]


BROWSER = """
import os, sys, urllib.request
assert "OPENAI_API_KEY" not in os.environ
urllib.request.urlopen(sys.argv[1])
"""


@posix
def test_login_opens_a_browser_that_inherits_no_key(issuer, tmp_path):
    (script := tmp_path / "browser.py").write_text(BROWSER)
    env = {"BROWSER": f"{sys.executable} {script} %s", "OPENAI_API_KEY": KEY, "DISPLAY": "", "TERM": ""}
    done = run("login", program=launcher.PROGRAM, env=env)
    assert done.stderr.endswith("Signed in as chatgpt · ada@example.org.\n")
