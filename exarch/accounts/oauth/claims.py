"""Reading an ID token. Its signature is not checked: it comes straight from the issuer's token endpoint over TLS."""

import base64
from typing import Any

from exarch._util import jsonio
from exarch.accounts.oauth.tokens import Login
from exarch.errors import ConfigError

_CLOCK_LEEWAY = 300


def payload(id_token: object) -> dict[str, Any]:
    """The claims, or none if the token cannot be read."""
    try:
        claims = jsonio.decode_or_text(base64.urlsafe_b64decode(str(id_token).split(".")[1] + "=="))
    except IndexError, ValueError:
        return {}
    return claims if isinstance(claims, dict) else {}


def check_sign_in(claims: dict[str, Any], login: Login, nonce: str, now: float) -> None:
    audience, expiry = claims.get("aud"), claims.get("exp")
    checks = {
        "is missing or unreadable": claims,
        "is for another attempt (its nonce differs)": claims.get("nonce") == nonce,
        "is from another issuer": str(claims.get("iss")).rstrip("/") == login.issuer,
        "is for another audience": login.client_id in (audience if isinstance(audience, list) else [audience]),
        "has expired; check this computer's clock": isinstance(expiry, int | float) and expiry > now - _CLOCK_LEEWAY,
        "names no user (it has no sub)": isinstance(claims.get("sub"), str) and claims["sub"],
        "is for a different user than before; `exarch login --new` adds one": login.sub in (None, claims.get("sub")),
    }
    for failure, passed in checks.items():
        if not passed:
            raise ConfigError(f"Sign-in was refused: the ID token {failure}.")


def email(claims: dict[str, Any]) -> str | None:
    address = claims.get("email")
    # A table closes up runs of spaces, after which two labels could read the same.
    return " ".join(address.split()) or None if isinstance(address, str) and address.isprintable() else None
