"""Ollama's own chat route: the stream."""

from typing import ClassVar

from exarch.types.request import Message
from exarch.types.tally import Tally
from exarch.wire.chat.decoder import ChatDecoder
from exarch.wire.decoder import LENGTH, WHOLE, Ending, ErrorFrame, Json
from exarch.wire.decoding.logprobs import from_openai


class OllamaDecoder(ChatDecoder):
    """Its text is sorted as on Chat Completions, since a model may leave its reasoning there between tags."""

    endings: ClassVar[dict[str, Ending]] = {"stop": WHOLE, "length": LENGTH}

    def __init__(self) -> None:
        super().__init__()
        self._calls: list[Json] = []

    def shortcut(self, event: Json) -> str | None:
        return None

    def read(self, event: Json) -> None:
        if event.get("error"):
            raise ErrorFrame(event)
        message = event["message"]
        self._read_reasoning(message.get("thinking"))
        self._read_text(message.get("content") or "")
        self.logprobs += from_openai(event.get("logprobs") or ())
        if calls := message.get("tool_calls"):
            self._calls += calls
            self.began_a_call = True
        if event.get("done"):
            self._release_held_text()
            self.identify(None, event.get("model"))
            self.raw_stop, self.finished, self.closed = event.get("done_reason"), True, True
            self.usage = {name: event.get(name, 0) for name in ("prompt_eval_count", "eval_count")}

    def suspect_length(self) -> None:
        """Ollama says when it has cut a reply."""

    def calls(self) -> list[Json]:
        return self._calls

    def blocks(self, *, whole: bool) -> None:
        return None

    def amend(self, message: Message) -> None:
        super().amend(message)
        if self.thought:
            message["reasoning_content"] = "".join(self.thought)

    def count(self, usage: Json) -> Tally:
        return Tally(usage["prompt_eval_count"], usage["eval_count"])
