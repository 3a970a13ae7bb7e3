"""What a ChatGPT plan is sent. The stand-in refuses whatever the route does."""

import pytest

import exarch
from tests.support.issuer import refusal, sign_in
from tests.support.vendor import MODEL, failure
from tests.support.wires import Turn

USER = {"role": "user", "content": "Hi"}
ADD = {"type": "function", "function": {"name": "add", "parameters": {"type": "object", "properties": {}}}}


@pytest.fixture(autouse=True)
def signed_in(bureau):
    sign_in(bureau)


def test_a_request_carries_effort_alone(bureau, plan, issuer):
    provider = bureau.connect(MODEL, effort="high", temperature=0.2, top_p=0.9, max_tokens=100)
    reply = provider.complete(exarch.Request([USER], system="Be brief."))
    assert plan.last.path == "/v1/responses"
    assert {plan.last.headers["authorization"]} == {f"Bearer {token}" for token in issuer.access}
    assert (plan.last.body["reasoning"]["effort"], plan.last.body["instructions"]) == ("high", "Be brief.")
    assert (reply.text, reply.usage.input, provider.window) == ("Hello there.", 10, 250_000)
    assert not reply.usage.cost


def test_system_turns_and_tools_take_the_routes_shape(bureau, plan):
    provider = bureau.connect(MODEL)
    plan.answer(Turn(calls=[("add", {})]))
    transcript = [{"role": "system", "content": "Rules."}, USER, {"role": "system", "content": "More rules."}]
    reply = provider.complete(exarch.Request(transcript, tools=[ADD]))
    (namespace,) = plan.last.body["tools"]
    assert [tool["name"] for tool in namespace["tools"]] == ["add"]
    result = {"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": "3"}
    provider.complete(exarch.Request([*transcript, reply.message, result], tools=[ADD]))
    assert "Rules." in plan.last.text and "More rules." in plan.last.text
    assert [item.get("type") for item in plan.last.body["input"][-2:]] == ["function_call", "function_call_output"]


def test_a_hidden_model_is_not_offered(bureau):
    with pytest.raises(exarch.ConfigError, match="does not list 'hidden'"):
        bureau.connect("hidden", account="chatgpt")


def test_a_spent_plan_points_at_its_usage_page(bureau, plan):
    plan.default = failure(429, "Spent.", code="subscription_sharing_usage_limit_exceeded")
    with pytest.raises(exarch.RefusedError, match=r"chatgpt\.com/settings/usage") as caught:
        bureau.connect(MODEL).complete(exarch.Request([USER]))
    assert (caught.value.limit, len(plan.posts)) == ("allowance", 1)


def test_signing_in_again_mends_a_listing_that_a_dead_login_spoiled(bureau, issuer):
    issuer.access.clear()
    issuer.outages.append(refusal("invalid_grant"))
    with pytest.raises(exarch.ConfigError, match="invalid_grant"):
        bureau.connect(MODEL, account="chatgpt")
    sign_in(bureau)
    assert bureau.connect(MODEL, account="chatgpt").window == 250_000


def test_only_models_marked_for_listing_are_offered(bureau, plan):
    plan.pages["/models"]["models"].append({"slug": "unmarked"})
    assert [row.model for row in bureau.models()] == [MODEL]


def test_an_account_that_signed_out_is_said_to_have(bureau):
    bureau.remember(bureau.check(MODEL))
    bureau.logout()
    for account in ("chatgpt", "chatgpt:oaiapp_1", None):
        with pytest.raises(exarch.ConfigError, match=r"is not signed in\. Run `exarch login"):
            bureau.check(account=account)


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, r"are: chatgpt:oaiapp_1\. `exarch login --new` adds another\.$"), ({"new": True}, "Leave out one of them")],
)
def test_a_sign_in_that_names_the_wrong_account_is_refused(bureau, options, message):
    with pytest.raises(exarch.ConfigError, match=message):
        bureau.sign_in("nobody", **options)
