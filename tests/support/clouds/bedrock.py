"""Bedrock's runtime and listings. It checks a signature by AWS's description, and a body with botocore's validator."""

import base64
import hashlib
import hmac
import re
from functools import cache
from itertools import pairwise
from urllib.parse import parse_qs, quote, unquote

from botocore.session import Session
from botocore.validate import ParamValidator

from tests.support import strict
from tests.support.clouds import converse
from tests.support.clouds.base import StandIn
from tests.support.vendor import KEY, Answer
from tests.support.wires import frames

ACCESS_KEY, SECRET_KEY = "AKIAINVENTED00000000", "invented/secret+key0000000000000000000000"
_ROUTE = re.compile(r"/model/([^/]+)/converse-stream")
_OTHER_ROUTES = ("/anthropic/v1/messages", "/openai/v1/chat/completions", "/openai/v1/responses")
_PROOF = re.compile(r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)")


def error(status, kind, message, **headers):
    return Answer({"message": message}, status, {"x-amzn-errortype": f"{kind}:http://internal.amazon.com/", **headers})


class Bedrock(StandIn):
    def __init__(self):
        super().__init__()
        self.region = "us-east-1"
        self.identities = {ACCESS_KEY: (SECRET_KEY, None)}
        """Each access key's secret and session token."""
        self.foundation_models, self.profiles = [], []

    def chunks(self, request, turn):
        return frames(request.protocol, turn) if request.path in _OTHER_ROUTES else converse.frames(turn)

    def page(self, request):
        path, _, query = request.path.partition("?")
        asked = {name: values[0] for name, values in parse_qs(query).items()}
        if path == "/foundation-models":
            return {"modelSummaries": self.foundation_models}
        if path != "/inference-profiles":
            return error(404, "UnknownOperationException", "")
        profiles = [each for each in self.profiles if each["type"] == asked.get("type", "SYSTEM_DEFINED")]
        at = int(asked.get("nextToken", "0").removesuffix("/+ ="))
        more = {"nextToken": f"{at + 1}/+ ="} if at + 1 < len(profiles) else {}
        return {"inferenceProfileSummaries": profiles[at : at + 1], **more}

    def refusal(self, request):
        if denied := self._denial(request):
            return error(403, *denied)
        if request.method == "GET":
            return None
        if request.path in _OTHER_ROUTES:
            complaint = strict.refusal(request.protocol, request.body, headers=request.headers)
            return complaint and Answer(strict.error_body(request.protocol, complaint), 400)
        if not (route := _ROUTE.fullmatch(request.path)):
            return error(404, "UnknownOperationException", "")
        complaint = next(_complaints(unquote(route[1]), request.body), None)
        return complaint and error(400, "ValidationException", complaint)

    def _denial(self, request):
        authorization = request.headers.get("authorization", "")
        if (
            request.headers.get("x-api-key") == KEY
            if request.protocol == "anthropic"
            else authorization == f"Bearer {KEY}"
        ):
            return None
        if not (proof := _PROOF.fullmatch(authorization)):
            return "AccessDeniedException", "Authentication failed: Please make sure your API Key is valid."
        access_key, scope, names, signature = proof.groups()
        secret, token = self.identities.get(access_key, (None, None))
        if not secret or token != request.headers.get("x-amz-security-token"):
            return "ExpiredTokenException", "The security token included in the request is expired"
        date, names = request.headers["x-amz-date"], names.split(";")
        required = {"host", *(name for name in request.headers if name.startswith("x-amz-"))}
        path, _, query = request.path.partition("?")
        canonical = (
            *(request.method, quote(path), "&".join(sorted(query.split("&")))),
            *(f"{name}:{request.headers[name]}" for name in names),
            *("", ";".join(names), hashlib.sha256(request.raw).hexdigest()),
        )
        text = "\n".join(("AWS4-HMAC-SHA256", date, scope, hashlib.sha256("\n".join(canonical).encode()).hexdigest()))
        key = f"AWS4{secret}".encode()
        for part in (date[:8], self.region, "bedrock", "aws4_request", text):
            key = hmac.digest(key, part.encode(), "sha256")
        if key.hex() != signature or not required.issubset(names):
            return "InvalidSignatureException", f"The signature does not match. The canonical string was {canonical}"
        return None


@cache
def _shape():
    return Session().get_service_model("bedrock-runtime").operation_model("ConverseStream").input_shape


def _broken_constraints(value, shape):
    """botocore's validator leaves patterns, enums and upper bounds to the service."""
    if shape.type_name == "structure" and not shape.is_document_type:
        for name, member in value.items():
            yield from _broken_constraints(member, shape.members[name])
    elif shape.type_name == "list":
        for member in value:
            yield from _broken_constraints(member, shape.member)
    elif shape.type_name == "blob":
        if base64.b64encode(base64.b64decode(value)).decode() != value:
            yield f"{shape.name} is not base64"
    elif isinstance(value, str):
        rules = shape.metadata
        fits = re.fullmatch(rules.get("pattern", ".*"), value, re.DOTALL) and len(value) <= rules.get("max", len(value))
        if not (fits and value in rules.get("enum", [value])):
            yield f"{value!r} does not satisfy the constraints of {shape.name}"


def _complaints(model, body):
    report = ParamValidator().validate({"modelId": model, **body}, _shape())
    if report.has_errors():
        yield report.generate_report()
    yield from _broken_constraints(body, _shape())
    messages = body["messages"]
    blocks = [*body.get("system", ()), *(block for message in messages for block in message["content"])]
    if messages[0]["role"] != "user" or any(a["role"] == b["role"] for a, b in pairwise(messages)):
        yield "A conversation must start with a user message, and alternate between user and assistant roles."
    in_results = [inner for block in blocks for inner in block.get("toolResult", {}).get("content", ())]
    if any(not message["content"] for message in messages) or any(
        not block.get("text", ".").strip() for block in (*blocks, *in_results)
    ):
        yield "The text field in a ContentBlock object is blank."
    if "toolConfig" not in body and any("toolUse" in block for block in blocks):
        yield "The toolConfig field must be defined when using toolUse and toolResult content blocks."
    for turn, following in pairwise(messages):
        calls = [block["toolUse"] for block in turn["content"] if "toolUse" in block]
        results = [block["toolResult"]["toolUseId"] for block in following["content"] if "toolResult" in block]
        if following["role"] == "user" and [call["toolUseId"] for call in calls if "type" not in call] != results:
            yield "Expected toolResult blocks for each toolUse of the turn before."
    names = [block["document"]["name"] for block in blocks if "document" in block]
    if len(set(names)) < len(names) or not all(re.fullmatch(r"[\w()\[\]-]+(?: [\w()\[\]-]+)*", name) for name in names):
        yield "Messages can't contain duplicate document names, or names with other characters."
    yield from _models_complaints(model, body, blocks)


def _models_complaints(model, body, blocks):
    own, is_claude = body.get("additionalModelRequestFields", {}), "claude" in model or "application" in model
    points = [before for before, block in pairwise(blocks) if "cachePoint" in block]
    if len(points) > 4 or (points and not (is_claude or "nova" in model)):
        yield "You invoked an unsupported model or your request did not allow prompt caching."
    if any("document" in before or not (is_claude or "text" in before) for before in points):
        yield "Malformed input request: extraneous key [cachePoint] is not permitted"
    if "thinking" in own and not is_claude:
        yield "Malformed input request: extraneous key [thinking] is not permitted"
    if own.get("thinking", {}).get("budget_tokens", 0) >= body["inferenceConfig"].get("maxTokens", 4096):
        yield "`max_tokens` must be greater than `thinking.budget_tokens`."
    if "outputConfig" in body and "nova" in model:
        yield "This model doesn't support the outputConfig field."
    if "system" in body and "titan" in model:
        yield "This model doesn't support system messages."
