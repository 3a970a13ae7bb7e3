"""An attachment that goes round litellm is sent just as litellm would have sent it."""

import copy
import random

import pytest

from exarch import Request
from exarch.wire.reuse import large_attachments as parcels
from exarch.wire.reuse import prefix_cache as memo
from tests.support.asking import USER, call, result
from tests.support.samples import PDF, PNG, encoded


def attachments(seed, tail=""):
    image, document = (encoded(start + random.Random(seed).randbytes(parcels.SMALLEST)) + tail for start in (PNG, PDF))
    return [
        {"type": "text", "text": "Look"},
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{image}"}},
        {"type": "file", "file": {"filename": "a.pdf", "file_data": f"data:application/pdf;base64,{document}"}},
    ]


def transcripts(tail):
    shown = {"role": "user", "content": attachments(1, tail)}
    fetched = [{"role": "assistant", "content": "", "tool_calls": [call()]}, result(content=attachments(2, tail))]
    small_talk = [{"role": "assistant", "content": "Seen."}, USER] * 4
    return {"last": [shown], "result": [USER, *fetched], "earlier": [shown, *fetched, *small_talk, shown]}


@pytest.mark.parametrize("tail", ["", '\n"'], ids=["base64", "escapes"])
@pytest.mark.parametrize("place", ["last", "result", "earlier"])
def test_the_body_is_the_same(any_provider, vendor, monkeypatch, place, tail):
    monkeypatch.setattr(memo, "MOST_BYTES", 0)
    before = copy.deepcopy(transcript := transcripts(tail)[place])
    any_provider.complete(Request(transcript))
    monkeypatch.setattr(parcels, "SMALLEST", float("inf"))
    any_provider.complete(Request(transcript))
    round_it, through_it = vendor.posts
    assert round_it.raw == through_it.raw
    assert len(round_it.raw) > 80_000
    assert transcript == before
