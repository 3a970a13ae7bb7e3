import pytest

from exarch import Choice, ConfigError, Roles
from tests.support.world import HELLO, endpoints, priced

pytest_plugins = ["tests.support.world"]


@pytest.fixture
def bureau(world):
    world.add("openai", "shared", "own")
    world.declare("lab", "shared")
    world.add("openrouter", priced("a/m")).pages["/endpoints"] = endpoints(("one", 1000), ("two", 2000))
    return world.open()


def test_each_role_is_resolved_as_a_model_is_and_gets_the_launchs_tuning(bureau, home):
    roles = Roles.from_flags(
        bureau, ["writer=own", "judge = shared", "scout=a/m"], ["judge=lab"], ["scout=two,one"], max_tokens=77
    )
    assert {name: provider.choice for name, provider in roles.items()} == {
        "writer": Choice("openai", "own"),
        "judge": Choice("lab", "shared"),
        "scout": Choice("openrouter", "a/m", ("two", "one")),
    }
    assert {provider.tuning.max_tokens for provider in roles.values()} == {77}
    assert roles["judge"].complete(HELLO).text and not list(home.rglob("state.json"))


def test_there_are_none_by_default(bureau):
    assert dict(Roles.from_flags(bureau)) == {}
    assert list(Roles.from_flags(bureau, "writer=own")) == ["writer"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((["own"],), "--role takes NAME=MODEL, not 'own'"),
        ((["=own"],), "--role takes NAME=MODEL"),
        ((["a=own"], ["a="]), "--role-provider takes NAME=ACCOUNT"),
        ((["a=own", "a=own"],), "--role names 'a' twice"),
        ((["a=own"], ["a=openai", "a=lab"]), "--role-provider names 'a' twice"),
        ((["a=a/m"], [], ["a=one", "a=two"]), "--role-via names 'a' twice"),
        ((["a=own"], ["b=openai"]), "--role-provider names 'b', which no --role binds"),
        (([], [], ["b=one"]), "--role-via names 'b', which no --role binds"),
        ((["a=shared"],), "The role 'a': Several accounts .* Choose one with --role-provider a=ACCOUNT"),
        ((["a=absent"],), "The role 'a': No account lists 'absent'"),
        ((["a=own"], [], ["a=one"]), "The role 'a': openai serves its models itself"),
    ],
)
def test_refusals(bureau, flags, message):
    with pytest.raises(ConfigError, match=message):
        Roles.from_flags(bureau, *flags)
