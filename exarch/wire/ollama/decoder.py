"""Ollama's own chat route: the stream."""

from typing import ClassVar

from exarch.types.request import Message
from exarch.types.tally import Tally
from exarch.wire.decoder import LENGTH, WHOLE, Decoder, Ending, ErrorFrame, Json
from exarch.wire.decoding.logprobs import from_openai


class OllamaDecoder(Decoder):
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
        self.think(message.get("thinking"))
        self.say(message.get("content"))
        self.logprobs += from_openai(event.get("logprobs") or ())
        if calls := message.get("tool_calls"):
            self._calls += calls
            self.began_a_call = True
        if event.get("done"):
            self.identify(None, event.get("model"))
            self.raw_stop, self.finished, self.closed = event.get("done_reason"), True, True
            self.usage = {name: event.get(name, 0) for name in ("prompt_eval_count", "eval_count")}

    def calls(self) -> list[Json]:
        return self._calls

    def blocks(self, *, whole: bool) -> None:
        return None

    def amend(self, message: Message) -> None:
        if self.thought:
            message["reasoning_content"] = "".join(self.thought)

    def count(self, usage: Json) -> Tally:
        return Tally(usage["prompt_eval_count"], usage["eval_count"])
