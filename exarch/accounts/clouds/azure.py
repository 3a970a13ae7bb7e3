"""Azure OpenAI and Foundry: a resource's address, and its key or an Entra token."""

import re
import time
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import parse_qs, unquote, urlsplit

from exarch._util.text import one_line
from exarch.accounts.address import checked_url
from exarch.accounts.auth import Auth, KeyAuth
from exarch.accounts.clouds.renewing import MARGIN, Token, current
from exarch.accounts.clouds.variables import first_set, host_label
from exarch.accounts.service import Key, Protocol, Service
from exarch.errors import ConfigError, ExarchError, TransientError
from exarch.types.cancel import Cancel
from exarch.types.secret import Secret

_FOUNDRY_RESOURCE = "ANTHROPIC_FOUNDRY_RESOURCE"
_KEY_OF = {
    "AZURE_OPENAI_ENDPOINT": "AZURE_OPENAI_API_KEY",
    "AZURE_API_BASE": "AZURE_API_KEY",
    "AZURE_AI_API_BASE": "AZURE_AI_API_KEY",
    "ANTHROPIC_FOUNDRY_BASE_URL": "ANTHROPIC_FOUNDRY_API_KEY",
    _FOUNDRY_RESOURCE: "ANTHROPIC_FOUNDRY_API_KEY",
}
"""Each SDK's variable for a resource, and for that resource's key."""
_ENTRA = (
    "AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PATH",
    "AZURE_AUTHORITY_HOST", "AZURE_TOKEN_CREDENTIALS", "IDENTITY_ENDPOINT",
)  # fmt: skip
_ROUTE = re.compile(r"(?:/api/projects/[^/]+)?(?:/(?:openai|anthropic)(?:/deployments/([^/]+))?)?(?:/v1)?$")
_DATED = re.compile(r"\d{4}-\d\d-\d\d(?:-preview)?")
_SOVEREIGN_SCOPES = {".azure.us": "cognitiveservices.azure.us", ".azure.cn": "cognitiveservices.azure.cn"}
_HOW_TO_GIVE = (
    "Set AZURE_OPENAI_API_KEY. For Entra, run `az login`, "
    "or set AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET."
)


def locate(service: Service, environ: Mapping[str, str]) -> Service:
    version = first_set(environ, "OPENAI_API_VERSION", "AZURE_API_VERSION")[1]
    if service.url:
        return at(service, service.url, version)
    if not (resources := _resources(environ)):
        raise ConfigError("azure has no resource. Set AZURE_OPENAI_ENDPOINT, such as https://NAME.openai.azure.com.")
    return _at_variable(service, next(iter(resources)), resources, version)


def for_claude(service: Service, environ: Mapping[str, str]) -> Service:
    """Claude's resource, where the variables name one apart from that of the other models."""
    resources = _resources(environ)
    if "variable" not in dict(service.place) or len(resources) < 2:
        return service
    return _at_variable(service, next(reversed(resources)), resources, "")


def at(service: Service, address: str, version: str = "") -> Service:
    """`service` at a resource's address, or at any route of it that the portal shows."""
    url, _, query = address.strip().partition("?")
    route = _ROUTE.search(url := checked_url(url))
    assert route
    version = "" if "/openai/v1" in route[0] else parse_qs(query).get("api-version", [version])[0]
    place = {"api-version": version if _DATED.fullmatch(version) else "", "deployment": unquote(route[1] or "")}
    return replace(service, cloud="azure", url=url[: route.start()], place=tuple(place.items()))


def _resources(environ: Mapping[str, str]) -> dict[str, str]:
    """The addresses that are set, by variable."""
    found = {variable: text for variable in _KEY_OF if (text := environ.get(variable, "").strip())}
    if name := found.get(_FOUNDRY_RESOURCE):
        found[_FOUNDRY_RESOURCE] = f"https://{host_label(_FOUNDRY_RESOURCE, name, 'my-resource')}.services.ai.azure.com"
    return found


def _at_variable(service: Service, variable: str, resources: dict[str, str], version: str) -> Service:
    try:
        located = at(service, resources[variable], version)
    except ConfigError as error:
        raise ConfigError(f"{variable} holds no address. {error}") from None
    own = _KEY_OF[variable]
    elsewhere = {_KEY_OF[name] for name, url in resources.items() if _resource_name(url) != _resource_name(located.url)}
    keys = dict.fromkeys((own, *(key for key in service.variables if key not in elsewhere)))
    return replace(located, auth=Key(tuple(keys), optional=True), place=(*located.place, ("variable", variable)))


def _resource_name(url: str) -> str:
    """One resource has several hosts, which share their first label."""
    return re.sub(r"\.[a-z.]+\.azure\.[a-z]+$", "", re.split("[/?]", url.partition("//")[2])[0].lower())


class _ResourceKey(KeyAuth):
    """`api-key` is the one header that the older routes take."""

    def __init__(self, key: Secret) -> None:
        super().__init__(key)
        self._headers = {"api-key": key.reveal()}


def auth(service: Service, key: Secret | None, environ: Mapping[str, str], protocol: Protocol, cancel: Cancel) -> Auth:
    variable = dict(service.place).get("variable")
    if variable and _resource_name(_resources(environ).get(variable, "")) != _resource_name(service.url):
        raise ConfigError(f"{variable} has changed. Connect again.")  # or this resource would get another's key
    if key:
        return KeyAuth(key, protocol) if protocol == "anthropic" else _ResourceKey(key)
    if token := Secret.read(first_set(environ, "AZURE_OPENAI_AD_TOKEN", "AZURE_AD_TOKEN")[1]):
        return KeyAuth(token, protocol, own_header=False)
    return current(_entra_token, _scope(service.url), environ, _ENTRA, cancel)


def _scope(url: str) -> str:
    host = urlsplit(url).hostname or ""
    usual = "ai.azure.com" if host.endswith(".services.ai.azure.com") else "cognitiveservices.azure.com"
    return f"https://{_SOVEREIGN_SCOPES.get(host[-9:], usual)}/.default"


def _entra_token(scope: str, settings: Mapping[str, str]) -> Token:
    try:
        from azure.core.exceptions import AzureError, ServiceRequestError, ServiceResponseError
        from azure.identity import DefaultAzureCredential
    except ImportError:
        raise ConfigError(
            "azure has no key. Set AZURE_OPENAI_API_KEY. Entra needs the `azure` extra: pip install azure-identity"
        ) from None
    failure: ExarchError
    try:
        with DefaultAzureCredential() as credential:
            token = credential.get_token(scope)
        return Token(token.token, lambda: time.time() > token.expires_on - MARGIN)
    except (ServiceRequestError, ServiceResponseError) as error:
        failure = TransientError(f"azure: Entra's token could not be fetched: {one_line(str(error), 200)}")
    except (AzureError, OSError, ValueError) as error:
        failure = ConfigError(f"azure has no key, and Entra gave no token: {one_line(str(error), 400)}\n{_HOW_TO_GIVE}")
    raise failure  # out here, so that it keeps no hold on the library's frames
