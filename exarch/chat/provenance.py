"""Where a reply came from, as JSON."""

from typing import Any

from exarch.types.reply import Reply

_FACTS = ("id", "model", "account", "request_id", "started_at", "seconds", "cached")


def provenance_of(reply: Reply[Any] | None) -> dict[str, Any]:
    facts: dict[str, Any] = {name: getattr(reply, name, None) for name in _FACTS}
    return facts | {"started_at": facts["started_at"] and facts["started_at"].isoformat()}
