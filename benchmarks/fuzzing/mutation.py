"""Changing bytes at random seldom changes a JSON value's type, and that is where readers break."""

import json
import random
import re

_DOCUMENT = re.compile(rb"[{\[].*[}\]]")
_ODD = [None, True, False, 0, -1, 1.5, 1e308, 2**63, "", " ", "x", "#", "<think>", "\ud83d", [], [None], [[]], [{}], {}]


def lines(*values):
    return b"".join(json.dumps(value, separators=(",", ":")).encode() + b"\n" for value in values)


def chosen(data, choices):
    """The first byte picks one, and the rest is its input."""
    return list(choices)[data[0] % len(choices) if data else 0], data[1:]


def _places(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from _places(child)


def with_a_value_changed(data, seed):
    """One value on one line is dropped, made odd or swapped for another of the input's. None if there is none."""
    rng, documents = random.Random(seed), []
    for match in _DOCUMENT.finditer(data):
        try:
            documents.append((match, value := json.loads(match[0]), list(_places(value))))
        except ValueError, RecursionError:
            continue
    if not (documents := [document for document in documents if document[2]]):
        return None
    match, value, places = rng.choice(documents)
    (holder, key), (source, name) = rng.choice(places), rng.choice(rng.choice(documents)[2])
    borrowed, roll = json.loads(json.dumps(source[name])), rng.random()
    if roll < 0.15:
        del holder[key]
    elif roll < 0.35 and isinstance(holder, dict) and isinstance(name, str):
        holder[name] = borrowed
    else:
        holder[key] = borrowed if roll < 0.55 else rng.choice(_ODD)
    return data[: match.start()] + lines(value).rstrip() + data[match.end() :]
