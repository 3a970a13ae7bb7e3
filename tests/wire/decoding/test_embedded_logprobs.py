"""Logprobs from a real model, checked by what must hold of any."""

import math

import pytest

import exarch

pytestmark = pytest.mark.embedded


def test_greedy_tokens_spell_the_text_and_are_each_the_likeliest():
    model = exarch.connect(account="embedded", temperature=0, max_tokens=40)
    reply = model.ask("What is the capital of France?", logprobs=5)
    assert "".join(each.token for each in reply.logprobs) == reply.text
    assert all(each.token for each in reply.logprobs)
    for each in reply.logprobs:
        assert (len(each.top), each.top[0].token, each.top[0].logprob) == (5, each.token, each.logprob)
        assert 0 < sum(math.exp(other.logprob) for other in each.top) <= 1.001
    assert reply.id.startswith("chatcmpl-") and reply.model


def test_a_character_of_several_tokens_loses_none_of_the_text():
    model = exarch.connect(account="embedded", temperature=0, max_tokens=40)
    reply = model.ask("Go", schema={"enum": ["天 😀"]}, logprobs=1)
    assert reply.value == "天 😀"
    assert "".join(each.token for each in reply.logprobs) == reply.text
