import json
from pathlib import Path

import pytest

import exarch
from exarch import Choice
from exarch.selection import project_default
from exarch.types.app import EXARCH
from tests.support.world import endpoints, priced

pytest_plugins = ["tests.support.world"]
ROUTED = Choice("openrouter", "a/m", ("one",))


@pytest.fixture
def router(world):
    vendor = world.add("openrouter", priced("a/m"), priced("a/n"))
    vendor.pages["/endpoints"] = endpoints(("one", 1000), ("two", 2000))
    return vendor


@pytest.fixture
def bureau(world, router):
    world.declare("lab", "l", "k")
    return world.open()


def unchosen(bureau):
    with pytest.raises(project_default.UnchosenError) as caught:
        bureau.connect()
    return str(caught.value)


def test_account_model_and_via_are_remembered_outside_the_project_and_tuning_is_not(bureau, home):
    bureau.remember(bureau.connect("a/m", via="one", effort="high", max_tokens=9).choice)
    (path,) = home.rglob("state.json")
    assert json.loads(path.read_text()) == {"version": 1, "account": "openrouter", "model": "a/m", "via": ["one"]}
    assert not list(Path.cwd().iterdir())
    provider = bureau.connect()
    assert (provider.choice, provider.tuning, provider.window) == (ROUTED, exarch.Tuning(), 1000)


def test_connecting_remembers_nothing(bureau):
    bureau.connect("l")
    assert project_default.remembered(EXARCH) is None


def test_a_project_is_its_git_work_tree_or_else_the_directory(bureau, tmp_path, monkeypatch):
    for folder in ("repo/.git", "repo/deep/er", "plain/inner"):
        (tmp_path / folder).mkdir(parents=True)
    for folder, model in (("repo/deep", "l"), ("plain", "k")):
        monkeypatch.chdir(tmp_path / folder)
        bureau.remember(Choice("lab", model))
    for folder, model in (("repo", "l"), ("repo/deep/er", "l"), ("plain", "k"), ("plain/inner", None)):
        monkeypatch.chdir(tmp_path / folder)
        assert project_default.remembered(EXARCH) == (model and Choice("lab", model))


def test_each_app_has_its_own_choice(world, bureau):
    bureau.remember(ROUTED)
    assert "No model is named" in unchosen(world.open(app=exarch.App("other")))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ((None, None, None), project_default.Restored(ROUTED)),
        ((None, "openrouter", None), project_default.Restored(ROUTED)),
        ((None, None, ("two",)), project_default.Named(Choice("openrouter", "a/m", ("two",)))),
        (("a/m", None, None), project_default.Named(Choice("openrouter", "a/m"))),
        (("l", None, None), project_default.Named(Choice("lab", "l"))),
        ((None, "lab", None), project_default.Named(Choice("lab", ""))),
    ],
)
def test_flags_outrank_what_is_remembered(bureau, flags, expected):
    bureau.remember(ROUTED)
    assert project_default.opening(bureau.holdings.catalog, EXARCH, *flags) == expected


def test_with_nothing_chosen_the_error_lists_the_options(bureau):
    message = unchosen(bureau)
    assert "exarch use" in message and "\n  openrouter: a/m, a/n\n  lab: l, k" in message


@pytest.mark.parametrize(
    ("choice", "reason"),
    [
        (Choice("openai", "m"), "openai has no key. Set OPENAI_API_KEY"),
        (Choice("withdrawn", "m"), "There is no account 'withdrawn'"),
        (Choice("lab", "retired"), "lab does not list 'retired'"),
        (Choice("openrouter", "a/m", ("closed",)), "not served via closed"),
    ],
)
def test_a_refused_restore_never_falls_back_to_something_else(bureau, choice, reason):
    project_default.remember(EXARCH, choice)
    message = unchosen(bureau)
    assert reason in message and "lab: l, k" in message


@pytest.mark.parametrize(
    ("text", "reason"), [("{", "is damaged"), ('{"model": 1}', "is damaged"), ('{"version": 2}', "newer exarch")]
)
def test_an_unreadable_state_is_named_and_a_named_model_still_works(bureau, text, reason):
    bureau.remember(ROUTED)
    project_default.state_path(EXARCH).write_text(text)
    assert reason in unchosen(bureau)
    assert bureau.connect("l").model == "l"


def test_a_key_passed_in_code_serves_the_remembered_model(world):
    world.add("openai", "a", "b", key=None)
    bureau = world.open()
    bureau.remember(Choice("openai", "b"))
    assert bureau.connect(account="openai", key="sk-given-in-code").model == "b"


def test_a_blank_account_does_not_stand_for_the_remembered_one(bureau):
    bureau.remember(ROUTED)
    with pytest.raises(exarch.ConfigError, match="There is no account ''"):
        bureau.connect(account="")


def test_a_choice_that_could_never_be_restored_does_not_replace_a_good_one(bureau, vendor):
    bureau.remember(Choice("LAB", "l"))
    with pytest.raises(exarch.ConfigError, match="There is no account"):
        bureau.remember(vendor.connect(bureau=bureau).choice)
    assert project_default.remembered(EXARCH) == Choice("lab", "l")


def test_a_damaged_state_is_replaced_and_a_newer_one_is_kept(bureau):
    bureau.remember(ROUTED)
    (path := project_default.state_path(EXARCH)).write_text("{")
    bureau.remember(ROUTED)
    assert project_default.remembered(EXARCH) == ROUTED
    path.write_text('{"version": 2}')
    with pytest.raises(exarch.ConfigError, match="newer exarch"):
        bureau.remember(ROUTED)
    assert path.read_text() == '{"version": 2}'
