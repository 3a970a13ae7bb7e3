import os
import shlex
import sys

import pytest

from exarch import Choice
from exarch.selection import project_default
from exarch.types.app import EXARCH
from tests.support import launcher
from tests.support.vendor import failure
from tests.support.world import endpoints, priced

pytest_plugins = ["tests.support.world"]
DOWN, ENTER, ERASE, ESCAPE, CTRL_C = "\x1b[B", "\r", "\x7f", "\x1b", "\x03"


@pytest.fixture(autouse=True)
def lab(world):
    router = world.add("openrouter", priced("a/big"), priced("a/small"))
    router.pages["/endpoints"] = endpoints(("one", 1000), ("two/fp8", 2000))
    return world.declare("lab", "mini-20260101", "mini", "maxi")


def remembered():
    return project_default.remembered(EXARCH)


def test_flags_choose_and_a_via_alone_keeps_the_model(world):
    assert world.run("use", "--show").returncode == 2
    result = world.run("use", "MAXI")
    assert result.returncode == 0 and "now uses maxi on lab." in result.stderr
    assert world.open().connect().choice == Choice("lab", "maxi")
    world.run("use", "--model", "a/big", "--provider", "openrouter", "--via", "one")
    world.run("use", "--via", "two,one")
    assert world.run("use", "--show").stdout == "a/big on openrouter via two,one\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "lab: mini-20260101, mini, maxi"),
        (["maxii"], "Near matches: maxi"),
        (["a/big", "--via", "three"], "Its upstreams: one, two/fp8"),
        (["-p", "embedded", "nothing"], "There is no embedded model"),
    ],
)
def test_a_refused_choice_leaves_the_old_one(world, arguments, message):
    project_default.remember(EXARCH, Choice("lab", "mini"))
    result = world.run("use", *arguments)
    assert result.returncode == 2 and message in result.stderr and remembered() == Choice("lab", "mini")


def test_a_choice_that_could_not_be_checked_says_so(world, lab):
    lab.pages["/models"] = failure(503)
    assert "other is taken as given" in world.run("use", "-p", "lab", "other").stderr
    assert remembered() == Choice("lab", "other")


@pytest.fixture
def terminal(world):
    """Runs a command line on a pty, typing each step's keys once its text has shown, and gives the exit status."""
    if sys.platform == "win32":
        pytest.skip("needs a pty")
    import pexpect

    def run(line, *steps):
        env = {**os.environ, **world.environment, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        shell = f"exec {shlex.join(launcher.PROGRAM)} {line}"
        with pexpect.spawn("sh", ["-c", shell], env=env, encoding="utf-8", timeout=90) as child:
            for text, keys in steps:
                child.expect_exact(text)
                child.send(keys)
            child.expect(pexpect.EOF)
        return child.exitstatus

    return run


def test_the_picker_asks_for_the_model_and_then_the_via(terminal):
    assert terminal("use", ("maxi", f"router small{ENTER}"), ("two/fp8", DOWN + DOWN + ENTER)) == 0
    assert remembered() == Choice("openrouter", "a/small", ("two/fp8",))
    assert terminal("use", ("maxi", ENTER), ("two/fp8", ENTER)) == 0  # it opens on what is remembered
    assert remembered() == Choice("openrouter", "a/small")


def test_enter_picks_nothing_without_a_match_and_a_whole_name_comes_first(terminal):
    assert terminal("use", ("maxi", "zz"), ("nothing matches", f"{ENTER}{ERASE * 2}mini{ENTER}")) == 0
    assert remembered() == Choice("lab", "mini")


@pytest.mark.parametrize("key", [CTRL_C, ESCAPE])
def test_leaving_the_picker_changes_nothing(terminal, key):
    assert terminal("use", ("maxi", key)) == 130 and remembered() is None


def test_a_refused_restore_opens_the_picker_and_keeps_it_out_of_the_answer(terminal, lab, tmp_path):
    project_default.remember(EXARCH, Choice("lab", "retired"))
    assert terminal(f"ask Hi > {tmp_path}/out", ("cannot be used", ""), ("Enter to pick", f"maxi{ENTER}")) == 0
    assert (tmp_path / "out").read_text() == "Hello there.\n"
    assert lab.last.body["model"] == "maxi" and remembered() == Choice("lab", "maxi")
