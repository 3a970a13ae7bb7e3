"""One call of `completion`: its cache, its mock, its fallbacks and its choices."""

import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import litellm
import openai
from litellm.litellm_core_utils.json_validation_rule import validate_schema
from litellm.llms.base_llm.base_utils import type_to_response_format_param

from exarch._util import jsonio
from exarch._util.threads import in_background
from exarch.chat.resuming import resume
from exarch.errors import CancelledError, ConfigError, ContextOverflowError, ExarchError
from exarch.litellm import _callbacks, _settings
from exarch.litellm._errors import for_litellm
from exarch.litellm._messages import transcript_of
from exarch.litellm._options import MOST_CHOICES, Prepared, normalised, prepare
from exarch.litellm._results import Chunks, choice_of, response_of
from exarch.litellm._routing import split
from exarch.litellm._settings import SETTINGS
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Playback, drive
from exarch.types.deltas import Say, Think
from exarch.types.reply import Reply
from exarch.types.request import Heard, Request
from exarch.types.usage import NOTHING_SPENT

Json = dict[str, Any]
Responding = Generator[Any, None, Any]
"""It yields a stream's chunks, and returns the whole response."""
_MOCKS = frozenset({"mock_response", "mock_tool_calls", "mock_timeout"})
_SECRETS = ("api_key", "general_api_key", "headers", "extra_headers")


class Call:
    def __init__(self, model: str, messages: Any, options: Json, *, is_async: bool) -> None:
        self.model = model
        self.service: str | None = None
        self.response: Any = None
        self._messages, self._options, self._is_async = messages, options, is_async
        self._is_streamed = bool(options.get("stream"))
        self._chunks: Chunks | None = None
        """Set once a chunk has been given, after which no other model may answer."""
        self._spent = NOTHING_SPENT

    def whole(self, cancel: Cancel | None) -> Any:
        return drive(self.chunks(cancel), None)

    def chunks(self, cancel: Cancel | None) -> Responding:
        callbacks = None
        try:
            try:
                options = self._options = _settings.defaults() | normalised(self._options)
                model = options.pop("deployment_id", None)
                model = f"azure/{model}" if model else SETTINGS["model_alias_map"].get(self.model, self.model)
                self.service, self.model = split(model, options.get("custom_llm_provider"))
                _settings.check_budget()
                if _callbacks.are_wanted(options):
                    callbacks = _callbacks.Callbacks(
                        self.model, self.service, self._messages, options, is_async=self._is_async
                    )
                response = self.response = yield from self._respond(model, cancel)
            except ExarchError as error:
                error.usage = self._spent or error.usage
                if isinstance(error, CancelledError):
                    raise
                raise for_litellm(error, self.model, self.service).with_traceback(error.__traceback__) from None
            finally:
                _settings.count_spending(self._spent.known_cost)
        except Exception as error:
            if callbacks and not isinstance(error, CancelledError):
                callbacks.failed(error)
            raise
        if callbacks:
            callbacks.succeeded(response)
        if self._is_streamed:
            yield from self._last_chunks(response)
        return response

    def _respond(self, model: str, cancel: Cancel | None) -> Responding:
        options, cache = self._options, SETTINGS["cache"]
        if cache is None or options.get("caching") is False:
            return (yield from self._first_to_answer(model, cancel))
        controls = given if isinstance(given := options.get("cache"), Mapping) else {}
        key = {name: value for name, value in options.items() if name not in ("cache", "stream", "stream_options")}
        key |= {"model": model, "messages": self._messages, "cache": controls}
        if not controls.get("no-cache") and (found := cache.get_cache(**key)):
            response = litellm.ModelResponse(**found)
            response._hidden_params = {"response_cost": 0.0, "custom_llm_provider": self.service, "cache_hit": True}
            response.usage.cost = 0.0
            return response
        response = yield from self._first_to_answer(model, cancel)
        if not (controls.get("no-store") or response.usage.total_tokens is None):  # it would come back as zeros
            cache.add_cache(response, **key)
        return response

    def _first_to_answer(self, model: str, cancel: Cancel | None) -> Responding:
        """As in litellm, any failure moves on to the next of `fallbacks`."""
        options, transcript = self._options, transcript_of(self._messages)
        first, untried = model, list(options.get("fallbacks") or ())
        larger = dict(options.get("context_window_fallback_dict") or {})
        while True:
            try:
                if not _MOCKS.isdisjoint(options):
                    return _mocked(self.model, self._messages, options, self.service)
                return (yield from self._answer(model, transcript, options, cancel, has_fallback=bool(untried)))
            except CancelledError:
                raise
            except ExarchError as error:
                if options.get("drop_params") and (name := getattr(error, "option", None)) in options:
                    options = {other: value for other, value in options.items() if other not in (name, f"top_{name}")}
                    continue
                if isinstance(error, ContextOverflowError) and model in larger:
                    untried.insert(0, larger.pop(model))
                if self._chunks or not untried:
                    raise
            except openai.APIError:  # a mock's
                if not untried:
                    raise
            model, options = self._fallback(untried.pop(0), first)

    def _fallback(self, entry: object, first: str) -> tuple[str, Json]:
        """An entry is a model's name, or options to lay over the call's own."""
        changes: Json = normalised(entry) if isinstance(entry, Mapping) else {"model": entry}
        options = {name: value for name, value in self._options.items() if name not in _MOCKS}
        model, before = changes.pop("model", first), split(first, options.get("custom_llm_provider"))[0]
        service, self.model = split(model, changes.get("custom_llm_provider"))
        self.service = service or before
        if self.service != before:
            options.pop("custom_llm_provider", None)
        address = changes.get("api_base") or options.get("api_base") or self.service
        if address != (options.get("api_base") or before):  # a key goes to the address that it came with
            options = {name: value for name, value in options.items() if name not in _SECRETS}
        return model, options | changes

    def _answer(
        self, model: str, transcript: list[Any], options: Json, cancel: Cancel | None, *, has_fallback: bool
    ) -> Responding:
        if not (type(count := options.get("n", 1)) is int and 1 <= count <= MOST_CHOICES):
            raise ConfigError(f"n must be a whole number from 1 to {MOST_CHOICES}, not {count!r}.")
        prepared = prepare(model, transcript, options, has_fallback=has_fallback)
        requests = [prepared.request, *(replace(prepared.request, sample=n, heard=Heard()) for n in range(1, count))]
        replies = []
        if self._is_streamed:
            for request in requests:
                replies.append((yield from self._streamed(prepared, request, cancel)))
        elif count == 1:
            replies.append(drive(self._play(prepared, prepared.request, cancel, Audience.NOBODY), None))
        else:
            replies += self._at_once(prepared, requests, cancel)
        as_function_call = bool(options.get("functions"))
        choices = [choice_of(reply, index, as_function_call=as_function_call) for index, reply in enumerate(replies)]
        heard = [request.heard for request in requests if request.heard]
        response = response_of(choices, replies[0], self._spent, heard, prepared.provider.model, self.service)
        response._hidden_params["api_base"] = options.get("api_base")
        if options.get("enable_json_schema_validation"):
            _validate(response, options.get("response_format"))
        return response

    def _play(self, prepared: Prepared, request: Request, cancel: Cancel | None, audience: Audience) -> Playback:
        try:
            reply = yield from prepared.provider.play(request, cancel, audience)
            if reply.cut_short:
                reply = yield from resume(prepared.provider, request, reply, cancel, audience)
        except ExarchError as error:
            self._spent += error.usage
            raise
        self._spent += reply.usage
        reply.text = prepared.prefill + reply.text
        return reply

    def _at_once(self, prepared: Prepared, requests: list[Request], cancel: Cancel | None) -> list[Reply[Any]]:
        """Most wires have no `n`, so each choice is a request."""
        own, before = Cancel(), self._spent
        if cancel:
            cancel.watch(own.cancel)

        def start(request: Request) -> Any:
            return in_background(lambda: drive(self._play(prepared, request, own, Audience.NOBODY), None))

        try:
            futures = [start(request) for request in requests]
            outcomes = [future.exception() or future.result() for future in futures]
        finally:
            own.cancel()
        self._spent = sum((getattr(outcome, "usage", NOTHING_SPENT) for outcome in outcomes), before)
        return [future.result() for future in futures]

    def _streamed(
        self, prepared: Prepared, request: Request, cancel: Cancel | None
    ) -> Generator[Any, None, Reply[Any]]:
        assert request.heard
        prefill, index = prepared.prefill, request.sample
        with closing(self._play(prepared, request, cancel, Audience.READER)) as playback:
            while True:
                try:
                    delta = next(playback)
                except StopIteration as end:
                    reply: Reply[Any] = end.value
                    return reply
                if type(delta) is Say or type(delta) is Think:
                    if (chunks := self._chunks) is None:
                        served = request.heard.model or prepared.provider.model
                        chunks = self._chunks = Chunks(request.heard.id, served, self.service)
                    if type(delta) is Think:
                        yield chunks.of_text("reasoning_content", delta.text, index)
                    else:
                        yield chunks.of_text("content", prefill + delta.text, index)
                        prefill = ""

    def _last_chunks(self, response: Any) -> Iterator[Any]:
        chunks, last = self._chunks or Chunks(response.id, response.model, self.service), list[Any]()
        for choice in response.choices:
            last += (*(() if self._chunks else chunks.whole(choice)), *chunks.ending(choice))
        yield from last[:-1]
        asked = bool(jsonio.dig(self._options, "stream_options", "include_usage"))
        yield from chunks.counted(last[-1], response, asked=asked)


def _mocked(model: str, messages: Any, options: Json, service: str | None) -> Any:
    time.sleep(options.get("mock_delay", 0))
    given = {name: options[name] for name in (*_MOCKS, "n", "timeout") if name in options}
    response = litellm.main.mock_completion(model, messages, custom_llm_provider=service or "openai", **given)
    response._hidden_params["response_cost"] = 0.0
    return response


def _validate(response: Any, response_format: object) -> None:
    if schema := jsonio.dig(type_to_response_format_param(response_format), "json_schema", "schema"):
        for choice in response.choices:
            if not choice.message.tool_calls:
                validate_schema(schema, choice.message.content)
