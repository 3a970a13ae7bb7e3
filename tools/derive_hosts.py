"""Write exarch/accounts/litellm_hosts.json: the compatible hosts that litellm knows by address and key variable.

    python tools/derive_hosts.py [--print]

Half of them are only in litellm's code, so each is found by asking litellm where a call would go and with which key,
while watching which variables it reads. No connection can be opened meanwhile.
"""

import json
import os
import socket
import sys
from unittest import mock
from urllib.parse import urlsplit

os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION")

import litellm
from litellm.litellm_core_utils.get_llm_provider_logic import declared_authenticating_provider
from litellm.llms.base_llm.chat.transformation import ChatCallTarget
from litellm.llms.openai_like.json_loader import JSONProviderRegistry
from litellm.utils import ProviderConfigManager

from exarch._util.loopback import is_loopback
from exarch.accounts.hosts import DERIVED, NAMED, OTHER_PREFIXES, same_name
from exarch.accounts.table import BUILT_IN

MODEL, ROUTE = "some-model", "/chat/completions"
MARK = "https://marked.invalid/v1"
# People set these for other products: speech, code hosting, logging, tracking or a whole cloud.
GENERAL = {
    "ASSEMBLYAI_API_KEY", "CLARIFAI_API_KEY", "GITHUB_API_KEY", "HELICONE_API_KEY", "SCW_SECRET_KEY",
    "VERCEL_OIDC_TOKEN", "WANDB_API_KEY",
}  # fmt: skip
# litellm gives these the compatible wire without listing them as such.
ALSO_COMPATIBLE = ("bigmodel", "compactifai", "gradient_ai", "nadir", "ovhcloud")


class Environment(dict):
    def __init__(self, values):
        super().__init__(values)
        self.read = {}

    def get(self, name, default=None):
        self.read[name] = None
        return super().get(name, default)


def call(name, variables):
    """The address and the bearer that a call would use, and the variables that decided them."""
    with mock.patch.object(os, "environ", Environment(variables)) as environment:
        try:
            model, provider, key, base = litellm.get_llm_provider(f"{name}/{MODEL}")
        except litellm.BadRequestError:  # it has been retired, or needs more than a key
            return None, None, []
        known = provider in litellm.provider_list
        if config := known and ProviderConfigManager.get_provider_chat_config(model, litellm.LlmProviders(provider)):
            target = config.resolve_chat_call_target(ChatCallTarget(model, key, base, {}, {}, {}, True, None))
            key, base = target.api_key, target.api_base and config.get_complete_url(target.api_base, "", model, {}, {})
    return base and base.rstrip("/").removesuffix(ROUTE).rstrip("/"), key, list(environment.read)


def derive(name):
    url, _, variables = call(name, {})
    if not url or not url.startswith("https://") or is_loopback(urlsplit(url).hostname) or MODEL in url:
        return None
    effects = {variable: call(name, {variable: MARK}) for variable in variables}
    keys = [variable for variable, (_, key, _) in effects.items() if key == MARK]
    moved_by = [variable for variable, (base, _, _) in effects.items() if base and base.startswith(MARK)]
    return {"url": url, "keys": keys, "moved_by": moved_by} if keys else None


def hosts():
    own = (*BUILT_IN, *NAMED)
    taken = {*OTHER_PREFIXES, *(row.name for row in own), *(row.adapter for row in own if row.adapter)}
    others = GENERAL | {variable for row in own for variable in row.variables}
    names = {*litellm.openai_compatible_providers, *JSONProviderRegistry.list_providers(), *ALSO_COMPATIBLE}
    found = {}
    for name in sorted(names):
        if any(same_name(name, other) for other in taken) or declared_authenticating_provider(f"{name}/{MODEL}"):
            continue
        if (facts := derive(name)) and not any(row.url and facts["url"].startswith(row.url) for row in BUILT_IN):
            # A key that is there for something else goes to this host only if it has no other, and is named.
            own_keys = [key for key in facts["keys"] if key not in others]
            found[name] = facts | ({"keys": own_keys} if own_keys else {"named_only": True})
            others.update(own_keys)
    return found


def main():
    litellm.suppress_debug_info = True
    with mock.patch.object(socket.socket, "connect", side_effect=OSError("No connection may be opened here.")):
        lines = [f"{json.dumps(name)}: {json.dumps(facts)}" for name, facts in hosts().items()]
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    if "--print" in sys.argv:
        sys.stdout.write(text)
    else:
        DERIVED.write_text(text)


if __name__ == "__main__":
    main()
