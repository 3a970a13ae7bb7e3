"""A strict stand-in for OpenAI's sign-in issuer, and for the plan route that takes its tokens."""

import base64
import hashlib
import json
import re
import secrets
import threading
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.vendor import MODEL, Answer, Vendor, failure

SCOPE = "openid profile email offline_access resource.invoke chatgpt.tokens.use.direct"
RESOURCE = "https://api.openai.com/v1"
UNSUPPORTED = {
    "background", "conversation", "max_output_tokens", "max_tool_calls", "metadata", "moderation", "multi_agent",
    "previous_response_id", "prompt", "prompt_cache_options", "prompt_cache_retention", "safety_identifier",
    "temperature", "top_logprobs", "top_p", "truncation", "user",
}  # fmt: skip


def _b64(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def refusal(code, status=400):
    return Answer({"error": code}, status)


class Issuer(Vendor):
    """Verifies PKCE, and honours a code or a refresh token once. Reuse ends the whole login, as at the real one."""

    def __init__(self, now=time.time):
        super().__init__()
        self.now = now
        self.email, self.sub = "ada@example.org", "user-1"
        self.callback, self.claims, self.reply = {}, {}, {}
        """Overrides of what it sends. None leaves a field out."""
        self.outages = []
        """Answers that the token endpoint gives first, spending nothing."""
        self.rotated, self.release = threading.Event(), threading.Event()
        self.release.set()
        """Clear it to hold back the answer to a refresh that has already been honoured."""
        self.authorizations, self.refreshes, self.revoked, self.reuses = [], [], [], []
        self.clients, self.issued = [], []
        self.access = set()
        self._codes, self._live, self._spent = {}, {}, {}
        self._lock = threading.Lock()

    def reply_to(self, request):
        address = urlsplit(request.path)
        fields = dict(parse_qsl(request.text if request.method == "POST" else address.query))
        assert "authorization" not in request.headers
        if address.path == "/.well-known/openid-configuration":
            return {"revocation_endpoint": f"{self.origin}/discovered/revoke"}
        route = {
            ("GET", "/api/accounts/authorize"): self._authorize,
            ("POST", "/api/accounts/oauth/token"): self._token,
            ("POST", "/discovered/revoke"): self._revoke,
        }[request.method, address.path]
        with self._lock:
            answer = route(fields)
        if fields.get("grant_type") == "refresh_token":
            self.rotated.set()
            self.release.wait(60)
        return answer

    def _authorize(self, query):
        self.authorizations.append(query)
        assert (query["response_type"], query["scope"], query["resource"]) == ("code", SCOPE, RESOURCE)
        assert query["code_challenge_method"] == "S256"
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/auth/callback", query["redirect_uri"])
        assert re.fullmatch(r"urn:uuid:\w{8}-\w{4}-4\w{3}-\w{4}-\w{12}", query["ext_agent_host_id"])
        back = {"code": self._mint("code"), "state": query["state"]}
        if (client := query["client_id"]) == "dynamic_agent_client":
            assert query["agent_name_hint"] and not query.keys() & {"id_token_hint", "login_hint", "prompt"}
            client = back["client_id"] = f"oaiapp_{len(self.clients) + 1}"
            self.clients.append(client)
        else:
            assert client in self.clients and "agent_name_hint" not in query
        self._codes[back["code"]] = {**query, "client_id": client}
        return Answer(b"", 302, {"location": f"{query['redirect_uri']}?{urlencode(_over(back, self.callback))}"})

    def _token(self, form):
        if self.outages:
            return self.outages.pop(0)
        assert form["resource"] == RESOURCE and "scope" not in form
        if form["grant_type"] == "refresh_token":
            return self._refresh(form["client_id"], form["refresh_token"])
        asked = self._codes.pop(form["code"], {})
        proof = (form["client_id"], form["redirect_uri"], _b64(hashlib.sha256(form["code_verifier"].encode()).digest()))
        if proof != tuple(map(asked.get, ("client_id", "redirect_uri", "code_challenge"))):
            return refusal("invalid_grant")
        self.issued.append(form["code_verifier"])
        return self._tokens(form["client_id"], nonce=asked["nonce"])

    def _refresh(self, client, token):
        if token in self._spent:
            self.reuses.append(token)
            self._live = {token: owner for token, owner in self._live.items() if owner != client}
            return refusal({"code": "refresh_token_reused"}, 401)
        if self._live.get(token) != client:
            return refusal("invalid_grant")
        if self.reply.get("refresh_token", True):
            self._spent[token] = self._live.pop(token)
        self.refreshes.append(client)
        return self._tokens(client)

    def _tokens(self, client, **claims):
        claims |= {"iss": self.origin, "aud": [client], "exp": self.now() + 3600, "sub": self.sub, "email": self.email}
        access, refresh = self._mint("access"), self._mint("refresh")
        self.access.add(access)
        self._live[refresh] = client
        id_token = f"e30.{_b64(json.dumps(_over(claims, self.claims)).encode())}.{self._mint('signature')}"
        tokens = {"access_token": access, "refresh_token": refresh, "id_token": id_token}
        return _over(tokens | {"token_type": "Bearer", "expires_in": 3600, "scope": SCOPE}, self.reply)

    def _revoke(self, form):
        assert form["token_type_hint"] == "refresh_token"
        if self._live.pop(form["token"], None) == form["client_id"]:
            self.revoked.append(form["client_id"])
        return Answer(b"")

    def _mint(self, kind):
        self.issued.append(token := f"{kind}-{secrets.token_hex(12)}")
        return token


def _over(fields, overrides):
    return {name: value for name, value in (fields | overrides).items() if value is not None}


class Plan(Vendor):
    """Takes only the issuer's access tokens, and only the requests that the token-sharing route does."""

    def __init__(self, issuer):
        super().__init__()
        self.issuer = issuer
        listed = {"slug": MODEL, "visibility": "list", "context_window": 250_000}
        self.pages["/models"] = {"models": [listed, {"slug": "hidden", "visibility": "hide"}]}
        self.addresses = {"issuer": issuer.origin, "chatgpt": self.url}

    def reply_to(self, request):
        if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.issuer.access:
            (self.posts if request.method == "POST" else self.gets).append(request)
            return failure(401, "Unknown token.", code="subscription_sharing_invalid_user")
        if request.method == "POST" and (offender := _offender(request.body)):
            return failure(400, "Unsupported.", code="subscription_sharing_unsupported_capability", param=offender)
        return super().reply_to(request)


def _offender(body):
    wrong = {
        "store": body.get("store") is not False,
        "stream": body.get("stream") is not True,
        "input": any(item.get("role") == "system" for item in body["input"]),
        "tools": any(tool["type"] not in ("namespace", "web_search") for tool in body.get("tools", ())),
    }
    return next((name for name in (*body, *wrong) if name in UNSUPPORTED or wrong.get(name)), None)


def browse(url, *, follow=True):
    """The status that a browser ends on. Without `follow` it is on another computer, and gives the address to paste."""
    address = urlsplit(url)
    with closing(HTTPConnection(address.netloc, timeout=30)) as connection:
        connection.request("GET", f"{address.path}?{address.query}".removesuffix("?"))
        with connection.getresponse() as page:
            page.read()
    if not (target := page.getheader("location")):
        return page.status
    return browse(target) if follow else target


def sign_in(bureau, account=None, *, new=False):
    with bureau.sign_in(account, new=new) as attempt:
        browse(attempt.browser_url)
        return attempt.finish(timeout=30)
