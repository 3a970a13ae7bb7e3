"""exarch's client CPU beside boto3 on Bedrock, and beside the vendors' SDKs on Azure and Vertex.

    python -m benchmarks.bedrock [--rounds N] [--only WORDS]

The server has a process of its own, and the clients take turns in every round. Every reply is checked. The exit status
is 1 if exarch takes more than half its peer's CPU on anything.
"""

import argparse
import json
import os
import socket
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import exarch
from benchmarks.rig import report
from benchmarks.rig.server import KEY, child
from tests.support.clouds import converse
from tests.support.clouds.bedrock import ACCESS_KEY, SECRET_KEY
from tests.support.clouds.vertex import PROJECT, Vertex
from tests.support.wires import Turn, frames

TARGET = 2
WORK = {"Short call": (8, 0, 200), "Burst of 5,000 deltas": (5000, 0, 2), "Prompt of 400 kB": (8, 400_000, 20)}
"""Deltas in the reply, characters in the prompt, and calls in a round."""
_WIRES = {b"converse": "bedrock", b"RawPredict": "anthropic", b"GenerateContent": "gemini", b"completions": "openai"}


def _response(status, kind, body):
    return b"HTTP/1.1 %d OK\r\nContent-Type: %b\r\nContent-Length: %d\r\n\r\n%b" % (status, kind, len(body), body)


def _serve(pipe):
    listener, answers = socket.create_server(("127.0.0.1", 0)), {}
    token = json.dumps({"access_token": "invented-token", "expires_in": 86400}).encode()
    answers[b"/token"], missing = _response(200, b"application/json", token), _response(404, b"application/json", b"{}")

    def talk(connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        reader = connection.makefile("rb")
        while start := reader.readline():
            headers = dict(line.lower().split(b":", 1) for line in iter(reader.readline, b"\r\n"))
            reader.read(int(headers.get(b"content-length", 0)))
            connection.sendall(next((answer for mark, answer in answers.items() if mark in start), missing))

    def accept():
        while True:
            threading.Thread(target=talk, args=listener.accept()[:1], daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    pipe.send(f"http://127.0.0.1:{listener.getsockname()[1]}")
    while True:
        turn = Turn([" word"] * pipe.recv(), model="gpt-4o-2024-08-06")
        for mark, wire in _WIRES.items():
            kind = converse.HEADERS["content-type"].encode() if wire == "bedrock" else b"text/event-stream"
            answers[mark] = _response(
                200, kind, b"".join(converse.frames(turn) if wire == "bedrock" else frames(wire, turn))
            )
        pipe.send("ready")


def _boto3(origin, model):
    import boto3

    client = boto3.client("bedrock-runtime", "us-east-1")

    def ask(prompt):
        response = client.converse_stream(modelId=model, messages=[{"role": "user", "content": [{"text": prompt}]}])
        return [
            each["contentBlockDelta"]["delta"]["text"] for each in response["stream"] if "contentBlockDelta" in each
        ]

    return ask


def _openai(origin, model):
    import openai

    client = openai.OpenAI(base_url=f"{origin}/openai/v1", api_key=KEY)

    def ask(prompt):
        chunks = client.chat.completions.create(
            model=model, messages=[{"role": "user", "content": prompt}], stream=True
        )
        return [chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices]

    return ask


def _google(origin, model):
    from google import genai

    client = genai.Client(vertexai=True, api_key=KEY, http_options={"base_url": origin})
    return lambda prompt: [chunk.text for chunk in client.models.generate_content_stream(model=model, contents=prompt)]


def _anthropic(origin, model):
    import anthropic

    client = anthropic.AnthropicVertex(region="global", project_id=PROJECT, access_token=KEY, base_url=f"{origin}/v1")

    def ask(prompt):
        messages = [{"role": "user", "content": prompt}]
        events = client.messages.create(model=model, max_tokens=8000, messages=messages, stream=True)
        return [event.delta.text for event in events if event.type == "content_block_delta"]

    return ask


def _exarch(account, model):
    provider = exarch.connect(model, account=account)

    def ask(prompt):
        with provider.stream(prompt) as stream:
            return list(stream)

    return ask


CLOUDS = {
    "Bedrock, boto3": ("bedrock", "us.amazon.nova-pro-v1:0", _boto3),
    "Azure, openai": ("azure", "my-deployment", _openai),
    "Vertex, google-genai": ("vertex", "gemini-3.8-flash", _google),
    "Vertex, anthropic": ("vertex", "claude-sonnet-5-5", _anthropic),
}


def _enter(origin, home):
    """Invented credentials, and every address on the loopback server."""
    for name in list(os.environ):
        if (
            name.upper().startswith(("AWS_", "AZURE_", "GOOGLE_", "VERTEX", "ANTHROPIC_", "OPENAI_"))
            or "PROXY" in name.upper()
        ):
            del os.environ[name]
    os.environ.update(
        dict.fromkeys(("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AZURE_OPENAI_ENDPOINT", "GOOGLE_VERTEX_BASE_URL"), origin),
        EXARCH_HOME=home,
        PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_REGION="us-east-1",
        AWS_ACCESS_KEY_ID=ACCESS_KEY,
        AWS_SECRET_ACCESS_KEY=SECRET_KEY,
        AZURE_OPENAI_API_KEY=KEY,
        GOOGLE_APPLICATION_CREDENTIALS=Vertex.service_account(SimpleNamespace(origin=origin), Path(home)),
    )


def _seconds(ask, deltas, characters, calls):
    prompts = [f"Question {number}. {'Some words. ' * (characters // 12)}" for number in range(calls)]
    began = time.process_time()
    replies = [ask(prompt) for prompt in prompts]
    seconds = time.process_time() - began
    assert all("".join(reply) == " word" * deltas for reply in replies)
    return seconds / calls


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", default="", metavar="WORDS", help="the clouds whose name has these")
    options = parser.parse_args()
    chosen = {name: cloud for name, cloud in CLOUDS.items() if options.only.casefold() in name.casefold()}
    rows, ratios = [], []
    with child(_serve) as server, tempfile.TemporaryDirectory() as home:
        _enter(origin := server.recv(), home)
        clients = [(_exarch(account, model), peer(origin, model)) for account, model, peer in chosen.values()]
        for title, work in WORK.items():
            server.send(work[0])
            server.recv()
            rows.append(row := [title])
            for pair in clients:
                _, *rounds = [[_seconds(ask, *work) for ask in pair] for _ in range(options.rounds + 1)]
                ours, theirs = map(statistics.median, zip(*rounds, strict=True))
                ratios.append(theirs / ours)
                row.append(f"{ratios[-1]:.2f}x ({ours * 1e3:.2f} / {theirs * 1e3:.2f})")
    print(report.table(["ms/call", *chosen], rows))
    return int(min(ratios) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
