"""From litellm's `provider/model` names and its options about where to go, to a provider."""

import json
import re
from collections import ChainMap
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import litellm

from exarch.accounts.address import checked_url
from exarch.accounts.hosts import service_for_prefix
from exarch.accounts.identity import Account
from exarch.accounts.service import Service
from exarch.accounts.table import EMBEDDED
from exarch.bureau import Bureau, shared_bureau
from exarch.errors import ConfigError
from exarch.litellm import _settings
from exarch.litellm._errors import NoCredential, NoSuchModel
from exarch.provider import Provider
from exarch.types.cancel import Cancel

_FAMILIES = re.compile(r"(?P<openai>(?:ft:)?(?:gpt-|chatgpt-|o\d))|(?P<anthropic>claude-)")
_GATEWAYS = ("openai_like", "litellm_proxy", "custom_openai", "azure_ai")
"""litellm's names for any server that copies OpenAI."""
_COPY_OPENAI = frozenset({*litellm.openai_compatible_providers, "databricks"})
_MODEL_OF_ITS_OWN = re.compile(r"(?<!/openai)(?<!/anthropic)/(?:v1|models)/?$")
"""An address of Foundry's that is not one of a resource's routes."""
_ROUTES = {"responses/": "openai-responses", "chat_completions/": "openai", "converse/": None, "o_series/": None}
_CLOUD_VARIABLES = {
    "azure": {"api_version": "OPENAI_API_VERSION", "azure_ad_token": "AZURE_OPENAI_AD_TOKEN"},
    "bedrock": {
        "aws_region_name": "AWS_REGION_NAME",
        "aws_access_key_id": "AWS_ACCESS_KEY_ID",
        "aws_secret_access_key": "AWS_SECRET_ACCESS_KEY",
        "aws_session_token": "AWS_SESSION_TOKEN",
        "aws_profile_name": "AWS_PROFILE",
        "aws_bedrock_runtime_endpoint": "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
    },
    "vertex": {
        "vertex_project": "VERTEXAI_PROJECT",
        "vertex_location": "VERTEXAI_LOCATION",
        "vertex_credentials": "GOOGLE_APPLICATION_CREDENTIALS",
    },
}
"""The variable that each of litellm's options stands in for."""
_CREDENTIALS = ("azure_ad_token", "aws_access_key_id", "aws_profile_name", "vertex_credentials")
ADDRESS_OPTIONS = frozenset({"api_key", "general_api_key", "api_base", "custom_llm_provider"}).union(
    *_CLOUD_VARIABLES.values()
)


def split(model: object, prefix: str | None) -> tuple[str | None, str]:
    """The service that a name states or implies, in litellm's spelling, and the model's own name."""
    if not isinstance(model, str):
        raise ConfigError("model must be a name such as 'anthropic/claude-sonnet-5-5'.")
    if prefix:
        return prefix, model.removeprefix(f"{prefix}/")
    prefix, slash, rest = model.partition("/")
    if slash:
        return prefix, rest
    return (found.lastgroup if (found := _FAMILIES.match(model)) else None), model


def provider_for(named: str, where: Mapping[str, Any], settings: dict[str, Any], *, needs_chat: bool) -> Provider:
    """`where` has ADDRESS_OPTIONS, and `settings` are for `connect`."""
    bureau = shared_bureau()
    prefix, model = split(named, where.get("custom_llm_provider"))
    if bureau.is_scripted:
        return bureau.connect(named)
    protocol = None
    if prefix in ("openai", "azure", "bedrock") and (route := model.partition("/")[0] + "/") in _ROUTES:
        model, protocol = model.removeprefix(route), _ROUTES[route]
    key = where.get("api_key") or _settings.key_for(prefix) or where.get("general_api_key")
    service, url = _service(bureau, prefix), where.get("api_base")
    if prefix == "azure_ai" and _MODEL_OF_ITS_OWN.search(str(url)):
        service = None
    if prefix == "fireworks_ai" and not model.startswith("accounts/"):
        model = f"accounts/fireworks/models/{model}"
    if prefix in _GATEWAYS and service is None:
        key, url = _gateway(bureau, prefix, key, url)
    elif prefix and service is None and not (_is_account(bureau, prefix) or (url and prefix in _COPY_OPENAI)):
        raise ConfigError(
            f"exarch has no service {prefix!r}. Declare it with `exarch providers add {prefix} URL`, "
            "or write 'openai/MODEL' with api_base and api_key."
        )
    if service and service.cloud and not service.declared:
        bureau, url = _at_cloud(bureau, service, where), None
    elif url and not (service and _is_own_address(service, url)):
        return _at_address(bureau, service, model, url, key, protocol, settings)
    if key and not prefix:
        raise ConfigError(f"With api_key, name the service that it belongs to, as in 'openai/{model}'.")
    # Responses has no place for `stop`, `seed` and their kin, but these services speak Chat Completions too.
    if needs_chat and service and service.protocol == "openai-responses" and not service.shares_a_plan:
        protocol = protocol or "openai"
    try:
        if model == named and not key and service and not bureau.holdings.store.has_credential(Account.of(service)):
            return bureau.connect(model, **settings)  # another of the user's accounts may list it
        return bureau.connect(model, account=prefix, key=key, protocol=protocol, **settings)
    except ConfigError as error:
        raise _told_apart(error, bureau, service, model, key) from None


def _service(bureau: Bureau, prefix: str | None) -> Service | None:
    if prefix is None:
        return None
    directory = bureau.holdings.store.directory
    return next((each for each in directory.declared() if each.name == prefix), None) or directory.later_named(prefix)


def _is_account(bureau: Bureau, prefix: str) -> bool:
    return prefix == EMBEDDED or any(prefix == account.id for account in bureau.holdings.store.known())


def _gateway(bureau: Bureau, prefix: str, key: str | None, url: str | None) -> tuple[str | None, str]:
    environment = bureau.holdings.store.environment
    if not (url := url or environment.get(f"{prefix.upper()}_API_BASE")):
        raise ConfigError(f"{prefix}/ needs the server's address, in api_base or {prefix.upper()}_API_BASE.")
    return key or environment.get(f"{prefix.upper()}_API_KEY") or None, url


def _is_own_address(service: Service, url: str) -> bool:
    return _base(service, url) == service.url


def _base(service: Service | None, url: str) -> str:
    """litellm takes the address with or without the route's end, and for some services without the version."""
    url = checked_url(re.sub(r"/(?:chat/completions|messages|responses)/?$", "", str(url)))
    on_bare_host = service and (service.protocol == "anthropic" or service.name == "ollama")
    return url + "/v1" if on_bare_host and not url.endswith("/v1") else url


def _at_address(
    bureau: Bureau,
    service: Service | None,
    model: str,
    url: str,
    key: str | None,
    protocol: str | None,
    settings: dict[str, Any],
) -> Provider:
    """A vendor's key is never sent here unless the caller passed it. A local server's key has no other home."""
    if service and not key and service.local and (found := bureau.holdings.store.from_environment(service)):
        key = found[1].reveal()
    if protocol is None and service and service.protocol in ("anthropic", "gemini"):
        protocol = service.protocol
    try:
        return bureau.connect(model, url=_base(service, url), protocol=protocol, key=key, **settings)
    except ConfigError as error:
        raise _told_apart(error, bureau, None, model, key) from None


def _at_cloud(bureau: Bureau, service: Service, where: Mapping[str, Any]) -> Bureau:
    names = _CLOUD_VARIABLES[service.cloud or ""]
    given = {variable: where[option] for option, variable in names.items() if option in where}
    variables = {name: value if isinstance(value, str) else json.dumps(value) for name, value in given.items()}
    if any(option in where for option in _CREDENTIALS if option in names):  # so that none of the process's outranks it
        others = (variable for variable in names.values() if re.search("KEY|TOKEN", variable))
        variables = dict.fromkeys((*service.variables, *others), "") | variables
    url = where.get("api_base")
    return _variant(bureau, service.name, url, tuple(variables.items())) if url or variables else bureau


@lru_cache(maxsize=32)
def _variant(bureau: Bureau, name: str, url: str | None, variables: tuple[tuple[str, str], ...]) -> Bureau:
    """A bureau like `bureau`, but with one cloud at `url`, and with `variables` laid over the environment."""
    holdings = bureau.holdings
    services = dict(holdings.addresses) | ({name: url} if url else {})
    twin = Bureau.open(services=services, app=holdings.app, clock=holdings.clock, transport=holdings.transport)
    environment: Any = holdings.store.environment
    twin.holdings.store.directory.environment = ChainMap(dict(variables), environment)
    return twin


def _told_apart(error: ConfigError, bureau: Bureau, service: Service | None, model: str, key: str | None) -> Exception:
    """litellm has a class for a missing credential, and one for an unknown model."""
    if service and not key and not service.cloud and service_for_prefix(service.name) is not None:
        try:
            bureau.holdings.store.auth(Account.of(service), Cancel())
        except ConfigError as missing:
            return NoCredential(str(missing))
    if re.search(r"has no (?:key|credentials)", str(error)):
        return NoCredential(str(error))
    return NoSuchModel(str(error)) if repr(model) in str(error) else error
