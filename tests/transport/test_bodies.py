"""A body reads the same whether or not it takes the short way round urllib3."""

import gzip
import socket

import pytest

import exarch
from tests.support.vendor import Answer
from tests.support.wires import Turn, frames

TEXT = "One two three."


@pytest.mark.parametrize("compressed", [False, True])
def test_it_is_read_whole_and_its_connection_is_used_again(vendor, provider, compressed):
    body = b"".join(frames("openai", Turn(TEXT)))
    body, headers = (gzip.compress(body), {"content-encoding": "gzip"}) if compressed else (body, {})
    vendor.default = Answer([body[:40], body[40:]], headers=headers)
    assert [provider.ask("Hi").text for _ in range(3)] == [TEXT] * 3
    assert len({post.port for post in vendor.posts}) == 1


def test_any_error_of_the_socket_within_it_is_transient(vendor, provider, monkeypatch):
    receive, failed = socket.socket.recv, []

    def unreachable_once(self, *arguments):
        is_client = self.getpeername() == vendor.server_address
        if is_client and vendor.hanging.is_set() and heard and not failed:
            failed.append(True)
            raise OSError(113, "No route to host")
        return receive(self, *arguments)

    heard = []
    vendor.answer(Answer(Turn(TEXT), then="hang", cut_after_text=True))
    monkeypatch.setattr(socket.socket, "recv", unreachable_once)
    request = exarch.Request([{"role": "user", "content": "Hi"}])
    reply = provider.complete(request, lambda delta: (heard.append(delta), vendor.hanging.wait(30)))
    assert reply.stop_reason == "stalled" and reply.cut_short.cause.retryable
    assert reply.text and TEXT.startswith(reply.text)
