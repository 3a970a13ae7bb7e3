import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exarch.transport.sse import Framer

TOKENS = st.sampled_from(
    [b"data:", b"event: error", b"error:", b":", b"\n", b"\r", b"\n\n", b"{}", b"x", b"\xef\xbb\xbf"]
)


def framed(*chunks):
    framer = Framer()
    return [data for chunk in chunks if chunk for data in framer.feed(chunk)] + framer.finish(), framer.stray


@pytest.mark.parametrize(
    ("body", "values"),
    [
        (b"data:1\n\ndata: 2\r\n\r\ndata: 3\r\r", [1, 2, 3]),
        (b"data: [1,\n: comment\ndata: 2]\nid: 7\n\n", [[1, 2]]),
        (b"\xef\xbb\xbfdata: 1", [1]),
        (b"event: error\ndata: Busy\n\ndata: 1\n\n", [{"error": "Busy"}, 1]),
        (b'data: {"code": 1}\nevent: error\n\n', [{"error": {"code": 1}}]),
    ],
)
def test_framing(body, values):
    assert [json.loads(data) for data in framed(body)[0]] == values


@given(st.lists(TOKENS | st.binary(max_size=3), max_size=30).map(b"".join), st.lists(st.integers(0, 150)))
def test_any_bytes_frame_alike_however_they_are_chunked(body, cuts):
    assert framed(*(body[start:end] for start, end in pairwise([0, *sorted(cuts), None]))) == framed(body)
