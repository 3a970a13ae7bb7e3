import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import exarch
from tests.support.command import python, run
from tests.support.vendor import MODEL

ROOT = Path(__file__).parent.parent
NAMES = """
ApiError App Bureau Cancel CancelledError Chat Choice ConfigError ContextOverflowError ExarchError Fault HttpRequest
HttpResponse InputError InvalidReplyError Price Provider ProviderError RefusedError Reply Request Retry RetryPolicy
Roles Run Say StopReason Think Timeouts ToolCall TransientError Transport TruncatedError Tuning Usage Wallet __version__
ask completion connect credential_files humanize_tokens limits load login logout models providers
"""


def test_the_export_list():
    assert dir(exarch) == NAMES.split()
    assert all(getattr(exarch, name).__name__ == name for name in exarch.__all__ if name != "__version__")


def test_importing_loads_and_starts_nothing():
    script = """
import sys, threading
before = set(sys.modules)
import exarch
print(sorted(set(sys.modules) - before), threading.active_count())
"""
    assert python(script).stdout == "['exarch', 'exarch._util', 'exarch._util.version'] 1\n"


@pytest.mark.typing
def test_type_checkers_see_the_schemas_type(tmp_path):
    (tmp_path / "program.py").write_text("""
from pathlib import Path
from typing import assert_type
from pydantic import BaseModel
import exarch

class Invoice(BaseModel):
    total: float

provider = exarch.connect("m")
assert_type(exarch.ask("Go", model="m", schema=Invoice).value, Invoice)
assert_type(provider.ask("Go", Path("a.pdf"), schema=list[int]).value, list[int])
assert_type(provider.chat().ask("Go").value, None)
with provider.stream("Go", schema=Invoice) as stream:
    assert_type(stream.reply.value, Invoice)
""")
    done = run("-m", "mypy", tmp_path / "program.py", program=[sys.executable], cwd=ROOT)
    assert done.stdout.startswith("Success")


@pytest.mark.packaging
@pytest.mark.timeout(600)
def test_installed_outside_the_checkout(vendor, home, tmp_path):
    def sh(*command, cwd=tmp_path):
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    source, project, scripts = tmp_path / "source", tmp_path / "project", tmp_path / "venv" / "bin"
    shutil.copytree(ROOT / "exarch", source / "exarch", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    sh("git", "init", "-q", source)
    sh("git", "add", ".", cwd=source)
    sh("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-qm", "Add", cwd=source)
    uv = shutil.which("uv", path=os.pathsep.join((str(Path(sys.executable).parent), *os.get_exec_path())))
    sh(uv, "venv", "-q", "--python", sys.executable, scripts.parent)
    install = (uv, "pip", "install", "-q", "--python", scripts / "python")
    vendor.declare(home)

    sh(uv, "build", "-q", "--wheel", source, "--out-dir", tmp_path / "dist")
    sh(*install, *(tmp_path / "dist").glob("*.whl"))
    assert sh(scripts / "exarch", "ask", "-m", MODEL, "Hi") == "Hello there.\n"
    assert list(scripts.parent.glob("lib/*/site-packages/exarch/py.typed"))

    sh(*install, "--reinstall-package", "exarch-provider", f"exarch-provider[testing] @ git+{source.as_uri()}")
    project.mkdir()
    (project / "test_greeting.py").write_text(
        f"import exarch\ndef test_greets(exarch_cassette):\n    assert exarch.ask('Hi', model='{MODEL}').text\n"
    )
    assert "1 passed" in sh(scripts / "pytest", "-q", cwd=project)
    (home / "config.toml").unlink()
    assert "1 passed" in sh(scripts / "pytest", "-q", "--exarch-record=none", cwd=project)
    assert len(vendor.posts) == 2
