"""Bad input gets a clear error, and nothing is sent."""

from exarch import InputError, Request
from tests.support.asking import ADD, IMAGE, SCHEMA, USER, call, raised, result

CALLING = {"role": "assistant", "tool_calls": [call()]}


def user(*parts):
    return [{"role": "user", "content": list(parts)}]


def nested(depth):
    value = {}
    for _ in range(depth):
        value = {"a": value}
    return value


def holding_itself():
    value = {}
    value["self"] = value
    return value


BAD = {
    "list of messages": Request("Hi"),
    "nothing to send": Request([]),
    "last message is blank": Request(
        [USER, {"role": "assistant", "content": "Yes?"}, {"role": "user", "content": " "}]
    ),
    "transcript[1] is a str": Request([USER, "Hi"]),
    "the role 'human'": Request([{"role": "human", "content": "Hi"}]),
    "not int": Request([{"role": "user", "content": 3}]),
    "not NoneType": Request([{"role": "user"}]),
    "answers no open call": Request([USER, result()]),
    "no result right after it: call_1": Request([USER, CALLING, USER]),
    "not a JSON object": Request([USER, {"role": "assistant", "tool_calls": [call(arguments="{")]}, result()]),
    "old shape": Request([USER, {"role": "assistant", "function_call": {"name": "add"}}, USER]),
    "fetches nothing": Request(user({"type": "image_url", "image_url": {"url": "file:///a.png"}})),
    "image/tiff": Request(user({"type": "image_url", "image_url": "data:image/tiff;base64,AA=="})),
    "'input_audio'": Request(user({"type": "input_audio"})),
    "Put it in a user message": Request([USER, {"role": "assistant", "content": [IMAGE]}, USER]),
    "system prompt must be text": Request([USER], system=["S"]),
    "tools must be a list": Request([USER], tools=ADD),
    "tools[0] must look like": Request([USER], tools=[ADD["function"]]),
    "Two tools": Request([USER], tools=[ADD, ADD]),
    "'a.b'": Request([USER], tools=[{"type": "function", "function": {"name": "a.b"}}]),
    "not valid JSON Schema": Request([USER], schema={"type": "thing"}),
    "stream cannot be set": Request([USER], options={"extra_body": {"stream": False}}),
    "must be a dict": Request([USER], options=["seed"]),
    "not again": Request([USER], schema=SCHEMA, options={"response_format": {"type": "json_object"}}),
    "from 0 to 20": Request([USER], logprobs=21),
    "NaN": Request([USER], options={"temperature": float("nan")}),
    "nested too deeply": Request([USER], options={"extra_body": nested(50_000)}),
    "ircular": Request([USER], options={"extra_body": holding_itself()}),
}


def test_bad_requests(any_provider, vendor):
    for words, request in BAD.items():
        assert words in str(raised(any_provider, InputError, request))
    assert not vendor.posts


def test_empty_turns_are_left_out_and_nothing_stands_in_for_them(any_provider, vendor):
    any_provider.complete(Request([USER, {"role": "assistant", "content": ""}, {"role": "user", "content": "More"}]))
    assert not any(word in vendor.last.text for word in ('"assistant"', '"role":"model"', "Empty"))
