"""Ollama as tests/servers finds the real one: it cuts a long prompt, unless its own route is told not to."""

import json

from tests.support.clouds.base import StandIn
from tests.support.vendor import Answer, failure
from tests.support.wires import frames, pieces

MODEL = "small:latest"


class Ollama(StandIn):
    """A word is a token."""

    def __init__(self):
        super().__init__()
        self.usual_window, self.loaded_window = 100, None
        self.loaded_as = MODEL
        """Of a model's names, the one that first asked for it."""

    def page(self, request):
        if request.path == "/api/ps":
            loaded = {"name": self.loaded_as, "digest": "0a1b", "context_length": self.loaded_window}
            return {"models": [loaded] if self.loaded_window else []}
        if request.path == "/api/tags":
            return {"models": [{"name": name, "digest": "0a1b"} for name in dict.fromkeys((self.loaded_as, MODEL))]}
        return {"data": [{"id": MODEL, "owned_by": "library"}]} if "/v1/models" in request.path else failure(404)

    def refusal(self, request):
        if request.method == "GET":
            return None
        body, is_own = request.body, request.path == "/api/chat"
        self.loaded_window = (is_own and body.get("options", {}).get("num_ctx")) or self.usual_window
        if not is_own:
            return None
        if not body["messages"]:
            return Answer({"model": MODEL, "done": True, "done_reason": "load"})
        if body.get("think", True) not in (True, False, "low", "medium", "high", "max"):
            return Answer({"error": "invalid think value"}, 400)
        words = sum(len(message["content"].split()) for message in body["messages"])
        if body.get("truncate") is False and words > self.loaded_window:
            return Answer({"error": "the input length exceeds the context length"}, 400)
        return None

    def chunks(self, request, turn):
        if request.path != "/api/chat":
            return frames(request.protocol, turn)
        messages = [{"thinking": piece} for piece in pieces(turn.reasoning)]
        messages += [{"content": piece} for piece in pieces(turn.text)]
        messages += [{"tool_calls": [{"function": {"name": name, "arguments": given}}]} for name, given in turn.calls]
        events = [{"message": {"role": "assistant", "content": "", **message}, "done": False} for message in messages]
        counts = {"prompt_eval_count": turn.usage[0], "eval_count": turn.usage[1]}
        events.append({"message": {}, "done": True, "done_reason": turn.stop.replace("end", "stop"), **counts})
        return [json.dumps({"model": MODEL, **event}).encode() + b"\n" for event in events]
