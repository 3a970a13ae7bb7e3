"""The vault against a real gnome-keyring, on a session bus of the test's own."""

import json
import os
import signal
import subprocess
from contextlib import closing

import pytest

from tests.support import launcher
from tests.support.command import run
from tests.support.vendor import KEY, MODEL

pytestmark = pytest.mark.secret_service

SESSION = """
printf password | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null &
until dbus-send --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetNameOwner \
    string:org.freedesktop.secrets >/dev/null; do sleep 0.05; done
echo "$DBUS_SESSION_BUS_ADDRESS $!"
wait
"""


@pytest.fixture(autouse=True)
def daemon(tmp_path, vendor, monkeypatch):
    """The keyring daemon's process id."""
    for name in ("PYTHON_KEYRING_BACKEND", "DISPLAY", "WAYLAND_DISPLAY", "GNOME_KEYRING_CONTROL"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv(*launcher.environment(vendor.url).popitem())
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(["dbus-run-session", "--", "sh", "-c", SESSION], start_new_session=True, **pipes) as session:
        try:
            address, pid = session.stdout.readline().split()
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
            yield int(pid)
        finally:
            os.killpg(session.pid, signal.SIGKILL)


def exarch(*arguments, **options):
    return run(*arguments, program=launcher.PROGRAM, **options)


def sources():
    return {row["id"]: row["source"] for row in json.loads(exarch("providers", "--all", "--json").stdout)}


def lock():
    import secretstorage

    with closing(secretstorage.dbus_init()) as bus:
        secretstorage.get_default_collection(bus).lock()


def test_a_key_is_saved_used_and_forgotten(vendor, tmp_path):
    assert "credential manager (SecretService" in exarch("providers", "set-key", "deepseek", stdin=KEY).stderr
    assert sources()["deepseek"] == "vault"
    assert exarch("ask", "Hi", "--model", MODEL).stdout == "Hello there.\n"
    assert vendor.last.headers["authorization"] == f"Bearer {KEY}"
    assert [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()] == []
    assert "Forgot the key" in exarch("providers", "forget-key", "deepseek").stderr
    assert sources()["deepseek"] == "none"


@pytest.mark.parametrize("state", ["locked", "hung"])
def test_a_keyring_that_cannot_answer_stops_no_run(daemon, home, state):
    assert exarch("providers", "set-key", "deepseek", stdin=KEY).returncode == 0
    lock() if state == "locked" else os.kill(daemon, signal.SIGSTOP)
    refused = exarch("providers", "set-key", "xai", stdin=KEY)
    assert refused.returncode == 2 and "Unlock it, or give the key in its environment variable" in refused.stderr
    assert KEY not in (home / "keys.json").read_text()
    assert "Unlock it" in exarch("providers").stderr
    assert exarch("ask", "Hi", "--model", MODEL, env={"DEEPSEEK_API_KEY": KEY}).stdout == "Hello there.\n"
