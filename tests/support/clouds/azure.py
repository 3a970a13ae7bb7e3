"""An Azure resource, with the token endpoint of a managed identity."""

import re
import time
from dataclasses import replace
from urllib.parse import parse_qs

from tests.support import strict
from tests.support.clouds.base import StandIn
from tests.support.vendor import KEY, Answer, failure
from tests.support.wires import frames

_ROUTE = re.compile(
    r"/(?:openai/v1/(?:chat/completions|responses)|anthropic/v1/messages"
    r"|openai/(?:deployments/(?P<name>[^/]+)/chat/completions|responses)\?api-version=(?P<version>\d{4}-[\w-]+))"
)
_SINCE = {"stream_options": "2024-09-01", "max_completion_tokens": "2024-09-01", "json_schema": "2024-08-01"}


class Azure(StandIn):
    def __init__(self):
        super().__init__()
        self.deployments = {}
        """Each one's model."""
        self.lists, self.key = True, KEY
        self.tokens, self.scopes, self.token_life = [], [], 86400

    def page(self, request):
        path, _, query = request.path.partition("?")
        if path == "/identity":
            self.tokens.append(token := f"entra-token-{len(self.scopes)}")
            self.scopes.append(resource := parse_qs(query)["resource"][0])
            return {"access_token": token, "expires_on": int(time.time()) + self.token_life, "resource": resource}
        if not (self.lists and request.path == "/openai/deployments?api-version=2023-03-15-preview"):
            return failure(404, "Resource not found", code="404")
        return {
            "data": [{"id": name, "model": re.sub(r"-[\d-]{10}$", "", to)} for name, to in self.deployments.items()]
        }

    def chunks(self, request, turn):
        name = _deployment(request)
        turn = replace(turn, model=name if request.protocol == "openai-responses" else self.deployments[name])
        if request.protocol != "openai":
            return frames(request.protocol, turn)
        opening = b'data: {"choices":[],"created":0,"id":"","model":"","object":"","prompt_filter_results":[]}\n\n'
        return [opening, *frames("openai", turn if "stream_options" in request.body else replace(turn, usage=None))]

    def refusal(self, request):
        if request.path.startswith("/identity"):
            return None
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        key = request.headers.get("x-api-key" if request.protocol == "anthropic" else "api-key")
        if key != self.key and bearer not in self.tokens:
            return failure(401, "Access denied due to invalid subscription key or wrong API endpoint.", code="401")
        if request.method == "GET":
            return None
        if not (route := _ROUTE.fullmatch(request.path)):
            return failure(404, "Resource not found", code="404")
        model = self.deployments.get(_deployment(request))
        if model is None or ("claude" in model) != (request.protocol == "anthropic"):
            return failure(404, "The API deployment for this resource does not exist.", code="DeploymentNotFound")
        for field, since in _SINCE.items():
            if f'"{field}"' in request.text and (route["version"] or since) < since:
                return failure(400, f"Unrecognized request argument supplied: {field}")
        complaint = strict.refusal(request.protocol, request.body | {"model": model}, model, headers=request.headers)
        return complaint and Answer(strict.error_body(request.protocol, complaint), 400)


def _deployment(request):
    return _ROUTE.fullmatch(request.path)["name"] or request.body["model"]
