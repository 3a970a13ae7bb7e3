"""One reading of the many shapes that vendors give an error's body."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exarch._util.jsonio import decode_or_text, dig
from exarch.faults.echoes import Echoes

_NAME_FIELDS = ("code", "type", "status", "error_type", "error_code", "limit_source", "reason")
_MESSAGE_FIELDS = ("message", "Message", "raw", "msg", "error_message", "status_msg", "detail", "error")
_STATUS_FIELDS = ("code", "status", "status_code", "statusCode", "http_status_code", "http_code")
_ECHO_FIELDS = ("input", "request", "request_body", "messages", "value", "flagged_input", "failed_generation")
_MOST_TEXT = 8000
_MOST_MESSAGES = 20
_MOST_NODES = 200
_HTML_TITLE = re.compile(r"<title>([^<]{0,200})", re.IGNORECASE)


@dataclass(frozen=True)
class Complaint:
    type: str | None
    code: str | None
    param: str | None
    message: str
    status: int | None
    """A status stated in the body, as an error inside a stream has."""
    names: tuple[str, ...]
    """Every machine-readable name in the body, lower-cased, codes before types."""
    words: str
    """Every message in the body, an upstream's included, without what it only repeats from the request."""
    objects: tuple[dict[str, Any], ...]
    """Every object in the body, outermost first."""

    @classmethod
    def read(cls, body: Any, sent: bytes = b"", error_class: str = "") -> Complaint:
        """`sent` is the request's body, and `error_class` is what a header calls the error."""
        echoes = Echoes(sent)
        if isinstance(body, list) and body:  # Gemini wraps its errors in an array
            body = body[0]
        error = dig(body, "response", "error") or dig(body, "error") or dig(body, "detail") or body
        fields = error if isinstance(error, dict) else body if isinstance(body, dict) else {}
        objects = tuple(_objects(error if isinstance(error, dict) else body, echoes))
        if isinstance(body, dict) and fields is not body:  # a status or a wait may stand beside the error
            objects += ({key: value for key, value in body.items() if isinstance(value, str | int | float)},)
        messages = [error] if isinstance(error, str) else []
        messages += [text for node in objects for key in _MESSAGE_FIELDS if isinstance(text := node.get(key), str)]
        messages = [text[:_MOST_TEXT] for text in dict.fromkeys(messages)]
        message = " — ".join(messages[:2])
        if message.lstrip().startswith("<") and (title := _HTML_TITLE.search(message)):
            message = f"an HTML page: {title[1]}"
        names = [error_class, *(_word(node.get(key)) for key in _NAME_FIELDS for node in objects)]
        kind, code = (_word(fields.get(key)) for key in ("type", "code"))
        statuses = (_word(node.get(key)) or "" for node in objects for key in _STATUS_FIELDS)
        return cls(
            type=None if kind == "error" else kind or _word(fields.get("status")) or _word(error_class),
            code=code,
            param=_word(fields.get("param")),
            message=message,
            status=next((int(status) for status in statuses if re.fullmatch(r"[45][0-9][0-9]", status)), None),
            names=tuple(name.lower() for name in names if name),
            words="\n".join(map(echoes.removed_from, messages[:_MOST_MESSAGES]))[:_MOST_TEXT],
            objects=objects,
        )

    @cached_property
    def text(self) -> str:
        """The words in lower case, for matching."""
        return self.words.lower()

    @property
    def codes(self) -> str:
        """The names, one on each line."""
        return "\n".join(self.names)

    def field(self, name: str) -> Any:
        """The first value under this name, at any depth."""
        return next((node[name] for node in self.objects if node.get(name) is not None), None)


def _word(value: Any) -> str | None:
    return str(value)[:200] if value and type(value) in (str, int) else None


def _objects(root: Any, echoes: Echoes) -> Iterator[dict[str, Any]]:
    queue = [root]
    for node in queue:
        if isinstance(node, dict):
            yield node
            # A router passes on its upstream's body as a string.
            quoted = (text for key in _MESSAGE_FIELDS if isinstance(text := node.get(key), str))
            passed_on = (text[text.find("{") :] for text in quoted if "{" in text)
            children = [value for key, value in node.items() if key not in _ECHO_FIELDS]
            children += [decode_or_text(text) for text in passed_on if not echoes.holds(text)]
        else:
            children = node if isinstance(node, list) else []
        queue += [child for child in children if isinstance(child, dict | list)][: _MOST_NODES - len(queue)]
