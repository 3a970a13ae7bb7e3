"""From what a caller passes to one user message."""

import json
import os
import re
from collections.abc import Sequence
from io import StringIO
from pathlib import Path
from typing import Any

from exarch.errors import InputError
from exarch.types.reply import Reply
from exarch.types.request import Message

Part = str | bytes | bytearray | os.PathLike[str] | Reply[Any]
"""A string is always text, and never a path or URL to fetch."""
LARGEST_ATTACHMENT = 100 * 1024 * 1024
_PDF = "application/pdf"
_SLICE = 3 * 16 * 1024  # base64 takes three bytes at a time
# Some signatures are plain letters, such as BM and GIF, so they count only if the start is not text.
_BINARY_START = re.compile(rb"\A[\x80-\xff]|[\x00-\x08\x0e-\x1a]|\A%PDF-")


def user_message(parts: Sequence[Part]) -> Message:
    if len(parts) == 1 and type(text := parts[0]) is str and text and not text.isspace():
        return {"role": "user", "content": text}
    pieces = [piece for piece in map(_piece, parts) if not isinstance(piece, str) or piece.strip()]
    if not pieces:
        raise InputError("The prompt is empty. Give some text, or a Path or bytes to attach.")
    if len(texts := [piece for piece in pieces if isinstance(piece, str)]) == len(pieces):
        return {"role": "user", "content": "\n\n".join(texts)}
    content = [{"type": "text", "text": piece} if isinstance(piece, str) else piece for piece in pieces]
    return {"role": "user", "content": content}


def _piece(part: Part) -> str | dict[str, Any]:
    if isinstance(part, str | Reply):
        return str(part)
    if isinstance(part, bytes | bytearray):
        return _attachment(bytes(part), None)
    if not isinstance(part, os.PathLike):
        raise InputError(
            f"A prompt is made of text, Paths and bytes, not a {type(part).__name__}. "
            "Pass several parts as separate arguments, or a list of messages to `complete` in a Request."
        )
    try:
        with open(path := Path(os.path.expanduser(part)), "rb") as file:
            return _attachment(file.read(LARGEST_ATTACHMENT + 1), path.name)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot attach {part}: {getattr(error, 'strerror', None) or error}.") from None


def _attachment(data: bytes, name: str | None) -> str | dict[str, Any]:
    import filetype

    called = name or "The attachment"
    if len(data) > LARGEST_ATTACHMENT:
        raise InputError(f"{called} is larger than {LARGEST_ATTACHMENT >> 20} MB. Attach a part of it.")
    if not data:
        raise InputError(f"{called} is empty. Leave it out.")
    kind = filetype.guess_mime(data) if _BINARY_START.search(data[:512]) else None
    if kind and (kind == _PDF or kind.startswith("image/")):
        url = _data_url(kind, data)
        if kind == _PDF:
            return {"type": "file", "file": {"filename": name or "attachment.pdf", "file_data": url}}
        return {"type": "image_url", "image_url": {"url": url}}
    if kind or (text := _decoded(data)) is None or "\0" in text:
        what = kind or "binary data, or text in an encoding other than Unicode's"
        raise InputError(f"{called} is {what}, which cannot be sent. Attach an image, a PDF, or text saved as UTF-8.")
    text = text.replace("\r\n", "\n")
    return f'<file name="{name}">\n{text.rstrip()}\n</file>' if name else text


def _data_url(kind: str, data: bytes) -> str:
    """In slices, since fresh memory for a second copy of a large file costs more than encoding it."""
    import pybase64

    url = StringIO()
    url.write(f"data:{kind};base64,")
    for start in range(0, len(data), _SLICE):
        url.write(pybase64.b64encode_as_string(data[start : start + _SLICE]))
    return url.getvalue()


def _decoded(data: bytes) -> str | None:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        return None
