import json

import pytest

import exarch
from tests.support.vendor import Answer, failure
from tests.support.wires import Turn
from tests.support.world import HELLO

pytest_plugins = ["tests.support.world"]


def test_a_card_for_each_account(world):
    world.add("openrouter").pages["/key"] = {"data": {"limit": 20, "limit_remaining": 5, "limit_reset": "daily"}}
    world.add("deepseek").pages["/user/balance"] = failure(500, "Broken.")
    world.declare("lab")
    result = world.run("limits")
    assert result.returncode == 0
    assert result.stdout.split("\n\n") == [
        "openrouter\n  key's daily credit: 75% used · 5.00 of 20.00 USD left",
        "deepseek\n  could not be read: service: deepseek, status: 500, message: Broken.",
        "lab\n  allowance unpublished\n",
    ]


def test_json_shows_what_another_process_saw(world):
    facts = {"limit": "1000", "remaining": "750", "reset": "60s"}
    headers = {f"x-ratelimit-{name}-tokens": value for name, value in facts.items()}
    vendor = world.add("openai", "a", "b")
    vendor.answer(Answer(Turn("Hi"), headers=headers), failure(429, headers={"retry-after": "3600"}))
    bureau = world.open()
    bureau.connect("a").complete(HELLO)
    with pytest.raises(exarch.RefusedError) as refused:
        bureau.connect("b").complete(HELLO)
    (card,) = json.loads(world.run("limits", "--json").stdout)
    (bucket,) = card["allowances"]
    assert [bucket[name] for name in ("label", "percent", "left", "bound")] == ["a tokens", 25, 750, 1000]
    assert card["holds"] == [{"model": "b", "limit": "rate", "resets_at": refused.value.resets_at.isoformat()}]
    assert (card["account"], card["published"], card["error"], len(vendor.posts)) == ("openai", False, None, 2)


def test_a_hold_stops_later_commands_until_it_is_forgotten(world):
    vendor = world.add("openai", "m").answer(failure(429, headers={"retry-after": "3600"}))
    assert world.run("ask", "-m", "m", "Hi").returncode == 3
    held = world.run("ask", "-m", "m", "Hi")
    assert (held.returncode, len(vendor.posts)) == (3, 1) and "exarch limits --forget" in held.stderr
    assert "refused until" in world.run("limits").stdout
    forgotten = world.run("limits", "--forget")
    assert forgotten.returncode == 0 and "refused" not in forgotten.stdout
    assert world.run("ask", "-m", "m", "Hi").stdout == "Hello there.\n"
