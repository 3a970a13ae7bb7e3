"""One reading of the many shapes that vendors give an error's body."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from exarch._util.jsonio import decode_or_text, dig

_NAME_FIELDS = ("code", "type", "status", "error_type", "error_code", "limit_source", "reason")
_MESSAGE_FIELDS = ("message", "raw", "msg", "error_message", "status_msg", "detail", "error")
_STATUS_FIELDS = ("code", "status", "status_code", "statusCode", "http_status_code", "http_code")
_MOST_TEXT = 8000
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
    text: str
    """Every message in the body, an upstream's included, lower-cased for matching."""
    objects: tuple[dict[str, Any], ...]
    """Every object in the body, outermost first."""

    @classmethod
    def read(cls, body: Any) -> Complaint:
        if isinstance(body, list) and body:  # Gemini wraps its errors in an array
            body = body[0]
        error = dig(body, "response", "error") or dig(body, "error") or dig(body, "detail") or body
        fields = error if isinstance(error, dict) else body if isinstance(body, dict) else {}
        objects = tuple(_objects(error if isinstance(error, dict) else body))
        if isinstance(body, dict) and fields is not body:  # a status or a wait may stand beside the error
            objects += ({key: value for key, value in body.items() if isinstance(value, str | int | float)},)
        messages = [error] if isinstance(error, str) else []
        messages += [text for node in objects for key in _MESSAGE_FIELDS if isinstance(text := node.get(key), str)]
        messages = [text[:_MOST_TEXT] for text in dict.fromkeys(messages)]
        message = " — ".join(messages[:2])
        if message.lstrip().startswith("<") and (title := _HTML_TITLE.search(message)):
            message = f"an HTML page: {title[1]}"
        kind, code = (_word(fields.get(key)) for key in ("type", "code"))
        statuses = (_word(node.get(key)) or "" for node in objects for key in _STATUS_FIELDS)
        return cls(
            type=None if kind == "error" else kind or _word(fields.get("status")),
            code=code,
            param=_word(fields.get("param")),
            message=message,
            status=next((int(status) for status in statuses if re.fullmatch(r"[45][0-9][0-9]", status)), None),
            names=tuple(name.lower() for key in _NAME_FIELDS for node in objects if (name := _word(node.get(key)))),
            text="\n".join(messages)[:_MOST_TEXT].lower(),
            objects=objects,
        )

    def field(self, name: str) -> Any:
        """The first value under this name, at any depth."""
        return next((node[name] for node in self.objects if node.get(name) is not None), None)


def _word(value: Any) -> str | None:
    return str(value)[:200] if value and type(value) in (str, int) else None


def _objects(root: Any) -> Iterator[dict[str, Any]]:
    queue = [root]
    for node in queue:
        if isinstance(node, dict):
            yield node
            # A router passes on its upstream's body as a string.
            quoted = (text for key in _MESSAGE_FIELDS if isinstance(text := node.get(key), str))
            children = [*node.values(), *(decode_or_text(text[text.find("{") :]) for text in quoted if "{" in text)]
        else:
            children = node if isinstance(node, list) else []
        queue += [child for child in children if isinstance(child, dict | list)][: _MOST_NODES - len(queue)]
