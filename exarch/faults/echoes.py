"""Taking out of an error's message whatever it only repeats from the request."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from exarch._util.jsonio import decode_or_text

_WORD = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+"  # Chinese and Japanese have no spaces
_SET_OFF = (
    r"(?<!\w)'(.+?)(?:'(?!\w)|$)",
    r'"((?:\\.|[^"\\])+)',
    r"[`“‘«「]([^`”’»」]+)",
    r"[(\[{<]([^()\[\]{}<>]+)",
    r"(?=[:=：]\s*(.+))",
    r"(?=[:=：]\s*([^.。;,()\n]+))",
)
"""The ways in which a message quotes something."""
_UNMISTAKABLE = 6
"""So many words in a row are not shared with the request by chance."""
_MOST_QUOTES = 100
_MOST_COMPARED = 1024 * 1024 * 1024
"""Characters searched for one error. What is left of a long message about a long request stands as it is."""
_PROTOCOL_FIELDS = ("model", "role", "type", "data", "signature", "encrypted_content", "file_data", "url", "bytes")
_PARAMETERS = r"inputs?|messages|prompt|max_\w+"


class Echoes:
    def __init__(self, sent: bytes) -> None:
        self._sent = sent
        self._compared = 0

    @cached_property
    def _texts(self) -> set[str]:
        """Each text that the caller supplied, as its words with one space around each."""
        return set(map(_spaced, _supplied(decode_or_text(self._sent))))

    @cached_property
    def _everything(self) -> str:
        return "".join(self._texts).replace("  ", " ")

    def holds(self, text: str) -> bool:
        """Whether the request has these words in this order. The last may have been cut off."""
        words = _spaced(text).rstrip()
        if not (words and self._sent) or re.fullmatch(_PARAMETERS, words.strip()):
            return False
        self._compared += len(self._everything)
        return self._compared <= _MOST_COMPARED and words in self._everything

    def removed_from(self, message: str) -> str:
        """`message`, with a full stop in place of each character of an echo."""
        if not self._sent:
            return message
        characters = list(message)
        for start, end in self._spans(message):
            characters[start:end] = "." * (end - start)
        return "".join(characters)

    def _spans(self, message: str) -> Iterator[tuple[int, int]]:
        for pattern in _SET_OFF:
            quotes = islice(re.finditer(pattern, message), _MOST_QUOTES)
            yield from (quoted.span(1) for quoted in quotes if self.holds(quoted[1]))
        words = list(re.finditer(_WORD, message))
        is_opening = True  # a message opens with the vendor's own words, even if the prompt asks what they mean
        for index, first in enumerate(words):
            run = words[index : index + _UNMISTAKABLE]
            shared = len(run) == _UNMISTAKABLE and self.holds(message[first.start() : run[-1].end()])
            is_opening &= shared
            if shared and not is_opening:
                yield first.start(), run[-1].end()
        spaced = _spaced(message)
        for text in self._texts:  # a whole prompt, or a tool's name
            if (text.count(" ") > 2 or "_" in text) and text in spaced:
                whole = r"(?<!\w)" + r"\W*".join(map(re.escape, text.split()))
                yield from (found.span() for found in re.finditer(whole, message, re.IGNORECASE))


def _spaced(text: str) -> str:
    """An echo may have escaped the line breaks."""
    words = re.findall(_WORD, re.sub(r"\\+[nrt]", " ", text).lower())
    return f" {' '.join(words)} "


def _supplied(body: Any) -> Iterator[str]:
    queue = [body]
    for node in queue:
        if isinstance(node, str):
            yield node
        elif isinstance(node, list):
            queue += node
        elif isinstance(node, dict):
            queue += [value for key, value in node.items() if key not in _PROTOCOL_FIELDS or not isinstance(value, str)]
            if isinstance(properties := node.get("properties"), dict):
                yield from properties
