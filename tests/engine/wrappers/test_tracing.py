import asyncio
import json
import logging

import pytest
from opentelemetry import logs, trace
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import exarch
from exarch.testing import scripted
from tests.support.command import python
from tests.support.vendor import KEY, MODEL, Answer, failure
from tests.support.wires import Turn
from tests.support.world import HELLO

SWITCH = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


@pytest.fixture
def spans(monkeypatch):
    """A process can set its tracer provider only once, so the getter stands in for that."""
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    return exporter.get_finished_spans


def tide(port: str) -> str:
    """The time of high water."""
    with trace.get_tracer("app").start_as_current_span("look up"):
        return "06:10"


def test_a_call_is_one_span_with_its_retries_and_cost(vendor, bureau, protocol, spans):
    vendor.answer(failure(503), Answer(Turn("Hello there."), headers={"x-request-id": "req_1"}))
    provider = vendor.connect(protocol, bureau=bureau, max_tokens=99, price=exarch.Price(1, 2))
    reply = provider.ask("The password is ZEBRA", on_delta=lambda _: None)
    (span,) = spans()
    assert (span.name, span.kind, [event.name for event in span.events]) == (
        f"chat {MODEL}",
        trace.SpanKind.CLIENT,
        ["retry"],
    )
    expected = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": MODEL,
        "gen_ai.request.max_tokens": 99,
        "gen_ai.response.model": MODEL,
        "gen_ai.response.finish_reasons": ("stop",),
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": 5,
        "gen_ai.usage.cost": pytest.approx(20e-6),
        "server.address": "127.0.0.1",
        "server.port": vendor.server_address[1],
        "exarch.request_id": "req_1",
    }
    assert {name: span.attributes.get(name) for name in expected} == expected
    assert (
        span.attributes.get("gen_ai.response.id") == reply.id and span.attributes["gen_ai.response.time_to_first_chunk"]
    )
    assert not any(text in span.to_json() for text in ("ZEBRA", "Hello", KEY))


def test_what_is_unknown_is_left_out(vendor, provider, spans):
    vendor.answer(Turn("Hi", usage=None), "Hi")
    for _ in range(2):
        provider.ask("Hi")
    unreported, unpriced = (span.attributes for span in spans())
    assert not any(name.startswith("gen_ai.usage") for name in unreported)
    assert "gen_ai.usage.input_tokens" in unpriced and "gen_ai.usage.cost" not in unpriced


def test_a_failure_gives_its_type_and_not_its_words(vendor, provider, spans):
    vendor.answer(failure(400, "ZEBRA is not allowed."))
    with pytest.raises(exarch.ApiError):
        provider.ask("ZEBRA")
    with provider.stream("Hi") as stream:
        next(iter(stream))
    assert [span.attributes["error.type"] for span in spans()] == ["ApiError", "CancelledError"]
    assert not spans()[0].status.is_ok and "ZEBRA" not in spans()[0].to_json()


@pytest.mark.parametrize("how", ["ask", "map", "ask_async"])
def test_tools_are_children_of_the_call_that_asked_for_them(vendor, provider, spans, how):
    vendor.answer(Turn(calls=[("tide", {"port": "Oban"})] * 2), "At 06:10.")
    with trace.get_tracer("app").start_as_current_span("job"):
        if how == "map":
            provider.map(["Oban?"], tools=[tide], progress=False)
        elif how == "ask":
            provider.ask("Oban?", tools=[tide])
        else:
            asyncio.run(provider.ask_async("Oban?", tools=[tide]))
    names, call = {span.context.span_id: span.name for span in spans()}, f"chat {MODEL}"
    tool = [("look up", "execute_tool tide"), ("execute_tool tide", call)]
    assert [(span.name, names[span.parent.span_id]) for span in spans()[:-1]] == [
        (call, "job"),
        *tool,
        *tool,
        (call, "job"),
    ]


def test_a_submitted_call_keeps_its_parent(provider, spans):
    with trace.get_tracer("app").start_as_current_span("job") as job:
        provider.submit(HELLO).result()
    assert spans()[0].parent.span_id == job.get_span_context().span_id


def test_content_when_the_standard_switch_asks(vendor, provider, spans, monkeypatch):
    monkeypatch.setenv(SWITCH, "span_only")
    vendor.answer(Turn(calls=[("tide", {"port": "Oban"})]), "At 06:10.")
    provider.ask("Oban?", system="Be brief.", tools=[tide])
    told = {
        name: json.loads(spans()[-1].attributes[f"gen_ai.{name}"])
        for name in ("input.messages", "output.messages", "system_instructions")
    }
    asked, called, answered = (message["parts"][0] for message in told["input.messages"])
    assert asked == {"type": "text", "content": "Oban?"} and told["system_instructions"][0]["content"] == "Be brief."
    assert (called["arguments"], answered["response"], answered["id"]) == ({"port": "Oban"}, "06:10", called["id"])
    assert told["output.messages"] == [
        {"role": "assistant", "parts": [{"type": "text", "content": "At 06:10."}], "finish_reason": "stop"}
    ]


def test_content_in_an_event_alone(spans, monkeypatch):
    exporter, logging_provider = InMemoryLogRecordExporter(), LoggerProvider()
    logging_provider.add_log_record_processor(SimpleLogRecordProcessor(exporter))
    monkeypatch.setattr(logs, "get_logger", logging_provider.get_logger)
    monkeypatch.setenv(SWITCH, "EVENT_ONLY")
    scripted("Hello").ask("ZEBRA")
    (event,) = (each.log_record for each in exporter.get_finished_logs())
    assert event.attributes["gen_ai.input.messages"][0]["parts"][0]["content"] == "ZEBRA"
    assert event.span_id == spans()[0].context.span_id and "ZEBRA" not in spans()[0].to_json()


def test_a_program_that_sets_up_tracing_gets_spans_and_another_pays_nothing():
    script = """
import sys
from exarch.testing import scripted
provider = scripted(then="Hello")
provider.ask("Hi")
assert not [name for name in sys.modules if "opentelemetry" in name or name.endswith(".spans")]
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
provider.ask("Hi")
assert "exarch.engine.wrappers.spans" not in sys.modules
trace.set_tracer_provider(tracing := TracerProvider())
tracing.add_span_processor(export.SimpleSpanProcessor(export.ConsoleSpanExporter()))
provider.ask("Hi")
"""
    assert json.loads(python(script).stdout)["name"] == "chat scripted"


def test_a_debug_line_for_each_call_and_tool(vendor, provider, caplog):
    vendor.answer(Turn(calls=[("tide", {"port": "ZEBRA"})]), failure(400))
    with caplog.at_level(logging.DEBUG, "exarch"), pytest.raises(exarch.ApiError):
        provider.ask("ZEBRA?", tools=[tide])
    first, tool, second = (line for line in caplog.messages if line.startswith(("Call ", "Tool ")))
    assert MODEL in first and "tool_calls" in first and "10 in · 5 out" in first
    assert tool.startswith("Tool 'tide': done") and "ApiError" in second and "ZEBRA" not in caplog.text
