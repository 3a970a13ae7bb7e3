"""Google Vertex AI: its project, location and host, and a key or the application default credentials."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from exarch._util.text import one_line
from exarch.accounts.auth import INERT, Auth, KeyAuth
from exarch.accounts.clouds.renewing import Token, current
from exarch.accounts.clouds.variables import first_set, host_label, moved
from exarch.accounts.service import Key, Protocol, Service
from exarch.errors import ConfigError, ExarchError, TransientError
from exarch.types.cancel import Cancel
from exarch.types.secret import Secret

_PROJECTS = ("VERTEXAI_PROJECT", "GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID", "GCLOUD_PROJECT")
_LOCATIONS = ("VERTEXAI_LOCATION", "GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION")
_ADDRESSES = ("GOOGLE_VERTEX_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL", "VERTEXAI_API_BASE")
_FILES = ("GOOGLE_APPLICATION_CREDENTIALS", "VERTEXAI_CREDENTIALS")
_DEFAULTS = (*_FILES, "GOOGLE_CLOUD_QUOTA_PROJECT", "CLOUDSDK_CONFIG", "HOME")
_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_HOW_TO_GIVE = (
    "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a service account's file. "
    "Gemini also takes a key, in VERTEX_API_KEY."
)


def locate(service: Service, environ: Mapping[str, str]) -> Service:
    location = host_label(*first_set(environ, *_LOCATIONS), "us-central1") or "global"
    service = moved(service, environ, *_ADDRESSES)
    # Elsewhere GOOGLE_API_KEY is the Gemini API's key, which Vertex refuses.
    keys = tuple(name for name in service.variables if name != "GOOGLE_API_KEY" or not _has_default_file(environ))
    return replace(
        service,
        url=re.sub(r"/v1(?:beta1?)?$", "", service.url) or f"https://{_host(location)}",
        auth=Key(keys, optional=True),
        place=(("project", first_set(environ, *_PROJECTS)[1]), ("location", location)),
    )


def _host(location: str) -> str:
    if location in ("us", "eu"):
        return f"aiplatform.{location}.rep.googleapis.com"
    return "aiplatform.googleapis.com" if location == "global" else f"{location}-aiplatform.googleapis.com"


def _has_default_file(environ: Mapping[str, str]) -> bool:
    usual = Path(environ.get("APPDATA", "") if os.name == "nt" else os.path.expanduser("~/.config"), "gcloud")
    file = Path(environ.get("CLOUDSDK_CONFIG") or usual, "application_default_credentials.json")
    return any(map(environ.get, _FILES)) or os.path.isfile(file)


def auth(service: Service, key: Secret | None, environ: Mapping[str, str], protocol: Protocol, cancel: Cancel) -> Auth:
    if key and (protocol == "gemini" or key == INERT):  # only Gemini takes a key, and a replay needs none
        return KeyAuth(key, protocol)
    return default_token(service, environ, cancel)


def default_token(service: Service, environ: Mapping[str, str], cancel: Cancel) -> Token:
    token = current(_fetch_token, dict(service.place)["project"], environ, _DEFAULTS, cancel)
    assert isinstance(token, Token)
    return token


def _fetch_token(project: str, settings: Mapping[str, str]) -> Token:
    try:
        from google.auth import exceptions
        from google.auth.transport.requests import Request
    except ImportError:
        raise ConfigError(
            "vertex has no key. Set VERTEX_API_KEY. Application default credentials need the `vertex` extra: "
            "pip install google-auth"
        ) from None
    failure: ExarchError
    try:
        credentials, its_project = _credentials(first_set(settings, *_FILES)[1])
        credentials.refresh(Request())
    except (exceptions.GoogleAuthError, OSError, ValueError) as error:
        reason = one_line(str(error.args[0] if error.args else error), 300)
        if isinstance(error, exceptions.TransportError) or getattr(error, "retryable", False):
            failure = TransientError(f"vertex: Google's token could not be fetched: {reason}")
        else:
            failure = ConfigError(f"vertex has no usable credentials: {reason}\n{_HOW_TO_GIVE}")
    else:
        payer = credentials.quota_project_id
        headers = {"x-goog-user-project": payer} if payer else {}
        return Token(credentials.token, lambda: not credentials.valid, headers, project or its_project or payer or "")
    raise failure  # out here, so that it keeps no hold on the library's frames


def _credentials(source: str) -> Any:
    """With their project. `source` is a file, or its text as litellm takes it, or empty for Google's own search."""
    import google.auth

    if source.startswith("{"):
        return google.auth.load_credentials_from_dict(json.loads(source), scopes=[_SCOPE])
    if source and source != os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
        return google.auth.load_credentials_from_file(source, scopes=[_SCOPE])
    return google.auth.default(scopes=[_SCOPE])
