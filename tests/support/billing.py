"""A model that obeys max_tokens, and keeps its own bill."""

import json
import threading
from collections import Counter

import exarch
from tests.support.wires import Turn

PRICE = exarch.Price(input=2, output=10)
_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")


def _texts(value):
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    if isinstance(value, dict):
        return _texts([value[name] for name in ("content", "parts", "text") if name in value])
    return [value] if isinstance(value, str) else []


def texts_in(body):
    """Those of the messages, on any wire."""
    return _texts(body.get("messages") or body.get("input") or body["contents"])


def max_tokens_in(body):
    fields = {**body, **body.get("generationConfig", {}), **body.get("generation_config", {})}
    return next((fields[name] for name in _LIMITS if name in fields), None)


class BilledModel:
    """`length` says how many tokens the whole answer to a prompt has, and `say` what it is."""

    def __init__(self, length=lambda prompt: 20, say=lambda prompt: f"re: {prompt}", states_cost=False):
        self.length, self.say, self.states_cost = length, say, states_cost
        self.dollars = self.tokens = self.cuts = 0
        self.answered = Counter()
        """Whole answers, by prompt."""
        self._lock = threading.Lock()

    def __call__(self, request):
        return self.turn(request.body)

    def turn(self, body, discount=0.0):
        texts = texts_in(body)
        prompt, wanted = texts[-1], self.length(texts[-1])
        output = min(wanted, max_tokens_in(body) or wanted)
        sent = 8 + len("".join(texts).encode()) // 3 + len(json.dumps(body.get("tools", ""))) // 4
        cost = (sent * PRICE.input + output * PRICE.output) / 1e6 * (1 - discount)
        with self._lock:
            self.dollars += cost
            self.tokens += sent + output
            self.cuts += output < wanted
            self.answered[prompt] += output == wanted
        said = self.say(prompt) if output == wanted else Turn("cut off", stop="length")
        turn = Turn(said) if isinstance(said, str) else said
        turn.usage, turn.cost = (sent, output), cost if self.states_cost else None
        return turn
