"""Vertex AI, with the token endpoint of a service account."""

import json
import re
from functools import cache

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support import strict
from tests.support.clouds.base import StandIn
from tests.support.vendor import KEY, Answer
from tests.support.wires import frames

PROJECT = "invented-project"
_ROUTE = re.compile(
    r"/v1(?:/projects/(?P<project>[^/]+)/locations/(?P<location>[^/]+))?/(?:"
    r"publishers/google/models/(?P<gemini>[^/]+):streamGenerateContent\?alt=sse"
    r"|publishers/anthropic/models/(?P<anthropic>[^/]+):streamRawPredict"
    r"|publishers/openai/v1/(?P<responses>responses)"
    r"|publishers/mistralai/models/(?P<mistral>[^/]+):streamRawPredict|endpoints/openapi/chat/completions)"
)


def error(code, status, message):
    return Answer(json.dumps([{"error": {"code": code, "message": message, "status": status}}]).encode(), code)


@cache
def _private_key():
    key = rsa.generate_private_key(65537, 2048)
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


class Vertex(StandIn):
    def __init__(self):
        super().__init__()
        self.project, self.location = PROJECT, "global"
        self.published = {"google": [], "anthropic": []}
        self.tokens, self.issued, self.token_life, self.token_answer = [], 0, 3600, None

    def service_account(self, folder):
        account = {"type": "service_account", "project_id": PROJECT, "client_email": f"robot@{PROJECT}.invalid"}
        path = folder / "service-account.json"
        path.write_text(
            json.dumps(account | {"private_key": _private_key().decode(), "token_uri": f"{self.origin}/token"})
        )
        return str(path)

    def reply_to(self, request):
        if request.path != "/token":
            return super().reply_to(request)
        self.issued += 1
        self.tokens.append(token := f"ya29.invented-{self.issued}")
        return self.token_answer or Answer(json.dumps({"access_token": token, "expires_in": self.token_life}).encode())

    def page(self, request):
        publisher, token = re.fullmatch(
            r"/v1beta1/publishers/(\w+)/models\?.*?(?:pageToken=(\d+))?", request.path
        ).groups()
        at, names = int(token or 0), self.published[publisher]
        models = [{"name": f"publishers/{publisher}/models/{name}"} for name in names[at : at + 2]]
        return {"publisherModels": models, **({"nextPageToken": str(at + 2)} if at + 2 < len(names) else {})}

    def chunks(self, request, turn):
        return frames(_protocol(_ROUTE.fullmatch(request.path)), turn)

    def refusal(self, request):
        route = _ROUTE.fullmatch(request.path)
        by_key = route and route["gemini"] and request.headers.get("x-goog-api-key") == KEY
        if not by_key and request.headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
            return error(401, "UNAUTHENTICATED", "Request had invalid authentication credentials.")
        if request.method == "GET":
            named = request.headers.get("x-goog-user-project") == self.project
            return None if named else error(403, "PERMISSION_DENIED", "It requires a quota project.")
        places = [(self.project, self.location), *([(None, None)] if by_key else [])]
        if not route or (route["project"], route["location"]) not in places:
            return error(404, "NOT_FOUND", "Publisher Model was not found or your project does not have access to it.")
        complaint = _complaint(route, request)
        return complaint and error(400, "INVALID_ARGUMENT", complaint)


def _protocol(route):
    if route["responses"]:
        return "openai-responses"
    return "gemini" if route["gemini"] else "anthropic" if route["anthropic"] else "openai"


def _complaint(route, request):
    body, headers = request.body, request.headers
    if model := route["anthropic"]:
        if "model" in body or body.pop("anthropic_version", None) != "vertex-2023-10-16":
            return "anthropic_version: Field required; model: Extra inputs are not permitted"
        headers = headers | {"anthropic-version": "2023-06-01"}
        return strict.refusal("anthropic", body | {"model": model.replace("@", "-")}, headers=headers)
    if route["gemini"]:
        return strict.refusal("gemini", body, route["gemini"])
    if route["responses"]:
        return strict.refusal("openai-responses", body)
    if ("/" in body["model"]) == bool(route["mistral"]):
        return "Malformed publisher model (`model`) for the 'openapi' request endpoint ID"
    return strict.refusal("openai", body, host="mistral" if route["mistral"] else None)
