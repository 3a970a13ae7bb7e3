import io

import pytest

from exarch import ApiError, RefusedError, TransientError
from tests.support.vendor import KEY, Answer, Vendor, failure


@pytest.fixture
def link(provider):
    return provider.backend.links[0]


def test_a_file_goes_up_whole_and_the_response_comes_in_pieces(link, vendor):
    file = io.BytesIO(data := bytes(range(256)) * 4096)
    file.read(10)
    vendor.answer(Answer([b"one", b"two"]))
    with link.side_request("POST", f"{link.base_url}/files", {"Content-Type": "text/plain"}, file) as response:
        assert b"".join(response.chunks()) == b"onetwo"
    assert (vendor.last.raw, vendor.last.headers["authorization"]) == (data, f"Bearer {KEY}")


@pytest.mark.parametrize(
    ("answer", "kind"),
    [(failure(429), RefusedError), (failure(404, KEY), ApiError), (Answer(b"half", then="reset"), TransientError)],
)
def test_a_failure_is_typed_and_not_retried(link, vendor, answer, kind):
    vendor.answer(answer)
    with pytest.raises(kind) as caught, link.side_request("POST", f"{link.base_url}/batches", body=b"{}") as response:
        list(response.chunks())
    assert (len(vendor.posts), KEY in str(caught.value)) == (1, False)


def test_the_key_goes_to_no_other_address(link):
    with Vendor() as elsewhere, pytest.raises(ApiError, match="another address"):
        link.side_request("GET", f"{elsewhere.url}/results")
    assert elsewhere.gets == []


def test_a_whole_body_is_a_reply_or_a_typed_error(link):
    choice = {"message": {"role": "assistant", "content": "Hi"}, "finish_reason": "stop"}
    reply = link.whole_reply(
        {"id": "c1", "choices": [choice], "usage": {"prompt_tokens": 3, "completion_tokens": 1}}, 1
    )
    assert (reply.text, reply.id, reply.usage.input) == ("Hi", "c1", 3)
    for body in ({"error": {"message": "No"}}, {"choices": 7}, {}):
        with pytest.raises(ApiError):
            link.whole_reply(body, 1)
