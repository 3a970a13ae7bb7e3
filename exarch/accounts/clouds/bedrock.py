"""Amazon Bedrock: its region, addresses and credentials."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from urllib.parse import urlsplit

from exarch.accounts.auth import Auth, KeyAuth
from exarch.accounts.clouds.renewing import Expiring, current
from exarch.accounts.clouds.variables import address_in, first_set, host_label, moved
from exarch.accounts.service import Protocol, Service
from exarch.errors import ConfigError
from exarch.types.cancel import Cancel
from exarch.types.secret import Secret

_REGIONS = ("AWS_REGION_NAME", "AWS_REGION", "AWS_DEFAULT_REGION")
_RUNTIMES = (
    "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_BEDROCK_RUNTIME_ENDPOINT", "ANTHROPIC_BEDROCK_BASE_URL", "AWS_ENDPOINT_URL"
)  # fmt: skip
_IDENTITY = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE")
_PROFILE = ("AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_CONFIG_FILE", "HOME")
_CREDENTIALS = (
    *_PROFILE, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_ROLE_ARN", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)  # fmt: skip
_REGION_IN_HOST = re.compile(r"\bbedrock[\w-]*\.([a-z]{2,4}(?:-[a-z]+)+-\d+)\.")
_NO_REGION = "bedrock has no region. Set AWS_REGION, such as us-east-1, or give your AWS profile one."


def locate(service: Service, environ: Mapping[str, str]) -> Service:
    service = moved(service, environ, *_RUNTIMES)
    in_host = _REGION_IN_HOST.search(urlsplit(service.url).netloc)
    region = in_host[1] if in_host else host_label(*first_set(environ, *_REGIONS), "us-east-1")
    region = region or _profile_region(tuple(map(environ.get, _PROFILE)))
    if not (service.url or region):
        raise ConfigError(_NO_REGION)
    domain = f"{region}.amazonaws.com{'.cn' if region.startswith('cn-') else ''}"
    # Listings have a host of their own, but a gateway that stands in for the runtime keeps the credential to itself.
    listings = address_in(environ, "AWS_ENDPOINT_URL_BEDROCK") or (
        service.url if service.url and not in_host else f"https://bedrock.{domain}"
    )
    place = (("region", region), ("listings", listings))
    return replace(service, url=service.url or f"https://bedrock-runtime.{domain}", place=place)


@lru_cache(maxsize=8)
def _profile_region(settings: tuple[str | None, ...]) -> str:
    from exarch.accounts.clouds.sigv4 import profile_region

    return host_label("The region in your AWS profile", profile_region(settings[0] or None), "us-east-1")


def auth(service: Service, key: Secret | None, environ: Mapping[str, str], protocol: Protocol, cancel: Cancel) -> Auth:
    if key and not (_given(environ) and key == Secret.read(environ.get("AWS_BEARER_TOKEN_BEDROCK"))):
        return KeyAuth(key, protocol)
    if not (region := dict(service.place)["region"]):
        raise ConfigError(_NO_REGION)
    return current(_signature, region, environ, _CREDENTIALS, cancel)


def _signature(region: str, settings: Mapping[str, str]) -> Expiring:
    from exarch.accounts.clouds.sigv4 import find_signature  # a bearer key needs none of botocore's slow imports

    given = _given(settings)
    keys = [given.get(name) for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")]
    return find_signature(region, given.get("AWS_PROFILE"), keys)


def _given(environ: Mapping[str, str]) -> Mapping[str, str]:
    """The credentials that a caller has laid over the process's own, which are all that botocore would find."""
    if environ is os.environ:
        return {}
    given = {name: value for name in _IDENTITY if (value := environ.get(name)) and value != os.environ.get(name)}
    if given.keys() - {"AWS_PROFILE"}:  # a key, of which a part may be the same as the process's
        return {name: environ.get(name, "") for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")} | given
    return given
