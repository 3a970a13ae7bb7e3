"""Checking an endpoint's address. No message here quotes it, since a key may have been pasted into it."""

import re
from functools import lru_cache
from urllib.parse import quote, urlsplit

from exarch.errors import ConfigError

_PASTED_ROUTE = re.compile(r"/(?:chat/completions|responses|messages|models(?:/[^/]+:\w+)?)$", re.IGNORECASE)
_EXAMPLE = "such as http://127.0.0.1:8080/v1"


def checked_url(url: object) -> str:
    """The prefix before `/chat/completions` or `/models`, however it was typed."""
    if not isinstance(url, str):
        raise ConfigError(f"The url must be text, {_EXAMPLE}.")
    return _checked(url.strip())


@lru_cache(maxsize=256)
def _checked(url: str) -> str:
    if re.search(r"""[\s"'`<>\\‘’“”]""", url) or not url.isprintable():
        raise ConfigError("The url holds a quote, space or control character. Was it pasted with its surroundings?")
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise ConfigError(f"The url has a malformed host or port. Give one {_EXAMPLE}.") from None
    if parts.scheme not in ("http", "https") or not host:
        raise ConfigError(f"The url must start with http:// or https:// and a host, {_EXAMPLE}.")
    if parts.username is not None or parts.query or parts.fragment:
        raise ConfigError("The url may hold no user name, password, query or fragment. Give any key separately.")
    netloc = (f"[{host}]" if ":" in host else host) + (f":{port}" if port is not None else "")
    path = _PASTED_ROUTE.sub("", parts.path.rstrip("/")).rstrip("/")
    return f"{parts.scheme}://{netloc}{quote(path, safe='/%:@+,;=~')}"
