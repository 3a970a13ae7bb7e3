"""Where a fault happened, and what can be done about it there."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from exarch._util.clock import instant, local_time
from exarch._util.text import one_line, span
from exarch.errors import Limit


@dataclass(frozen=True)
class Site:
    label: str
    url: str
    model: str | None = None
    key_remedy: str = "Check the key."
    allowance_remedy: str = ""
    quota_is_rate: bool = False

    def summary(self, **facts: object) -> str:
        named = {"service": self.label, "model": self.model, **facts}
        return ", ".join(f"{name}: {one_line(str(value))}" for name, value in named.items() if value)

    @property
    def address_remedy(self) -> str:
        if not re.search(r"/v\d", urlsplit(self.url).path):
            return f"The address {self.url} has no /v1 in it, which most servers need: try {self.url}/v1."
        return f"Check that {self.url} is the API's address, and that it speaks this protocol."


def refusal_remedy(limit: Limit, resets_at: float | None, site: Site, now: float) -> str:
    what = "This model's rate limit" if limit == "rate" else "This account's allowance"
    if resets_at is None:
        when = f"{what} is spent, and the service did not say until when."
    else:
        when = f"{what} resets at {local_time(instant(resets_at))}, in {span(resets_at - now)}."
    extra = site.allowance_remedy if limit == "allowance" else ""
    return f"{when} Wait, or use another {'model' if limit == 'rate' else 'account'}. {extra}".strip()
