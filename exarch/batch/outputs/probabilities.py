"""From tokens' log-probabilities to the probability of each label in a fixed set."""

import math
import re
from collections.abc import Sequence
from typing import Any

from exarch._util import jsonio
from exarch.types.reply import TokenLogprob
from exarch.types.schema import Schema

Probabilities = dict[str, dict[str, float | None]]
"""By field and then by label. None is unknown: the label was not among the likeliest tokens, or shared one."""


def label_probabilities(tokens: Sequence[TokenLogprob], value: Any, schema: Any) -> Probabilities | None:
    if schema is None:
        return None
    root = Schema.of(schema).json
    fields = root.get("properties") or {"value": root}
    answers = value if isinstance(value, dict) else dict.fromkeys(fields, value)
    text, found = "".join(token.token for token in tokens), Probabilities()
    for field, node in fields.items():
        if not (labels := _labels(node, root)) or field not in answers:
            continue
        spellings = {_spelled(label): label if isinstance(label, str) else _spelled(label) for label in labels}
        chosen = re.escape(_spelled(answers[field]))
        place = re.search(rf"{re.escape(_spelled(field))}\s*:\s*({chosen})", text) or re.match(rf"\s*({chosen})", text)
        masses = _masses(tokens, place.start(1), list(spellings)) if place else {}
        found[field] = {name: masses.get(spelling) for spelling, name in spellings.items()}
    return found or None


def _spelled(label: Any) -> str:
    return jsonio.encode(label).decode()


def _labels(node: Any, root: dict[str, Any]) -> list[Any] | None:
    """Every value that a field can have, if they can be listed."""
    if not isinstance(node, dict):
        return None
    if "$ref" in node:
        target = jsonio.dig(root, *node["$ref"].split("/")[1:])
        return None if jsonio.dig(target, "anyOf") or jsonio.dig(target, "$ref") else _labels(target, root)
    if branches := node.get("anyOf") or node.get("oneOf"):
        each = [_labels(branch, root) for branch in branches]
        return [label for labels in each for label in labels or ()] if all(each) else None
    listed: dict[str, list[Any]] = {"boolean": [True, False], "null": [None]}
    return [node["const"]] if "const" in node else node.get("enum") or listed.get(str(node.get("type")))


def _masses(tokens: Sequence[TokenLogprob], start: int, spellings: list[str]) -> dict[str, float | None]:
    """Follow the tokens from `start` until they can spell only one label. Each token passed over leads to others."""
    masses: dict[str, float] = {}
    unknown: set[str] = set()
    written, path = "", 1.0
    for token in tokens:
        before, written = written, written + token.token
        if len(written) <= start:
            continue
        lead = written[:start]
        if len(going_on := _fitting(written, lead, spellings)) == len(spellings) and written[start:] == '"':
            continue  # an opening quote decides nothing
        for other in token.top:
            if other.token != token.token and (said := before + other.token)[start:].strip('"'):
                if len(fitting := _fitting(said, lead, spellings)) == 1:
                    masses[fitting[0]] = masses.get(fitting[0], 0) + path * _probability(other)
                else:
                    unknown.update(fitting)
        path *= _probability(token)
        if len(going_on) <= 1:
            masses.update((label, masses.get(label, 0) + path) for label in going_on)
            unknown.difference_update(going_on)
            break
    return {label: round(min(mass, 1), 8) for label, mass in masses.items() if label not in unknown}


def _probability(token: TokenLogprob) -> float:
    return math.exp(min(token.logprob, 0)) if math.isfinite(token.logprob) else 0.0  # some are slightly above 0


def _fitting(said: str, lead: str, spellings: list[str]) -> list[str]:
    """The labels that a reply could have, which begins with `said`."""
    if not said.startswith(lead):
        return []
    begun = said[len(lead) :]
    return [
        label for label in spellings if label.startswith(begun) or (begun.startswith(label) and _ends(begun, label))
    ]


def _ends(begun: str, label: str) -> bool:
    return not begun[len(label) : len(label) + 1].isalnum()  # 10 is not 1
