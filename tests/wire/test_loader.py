"""Loading litellm, in a fresh process."""

import json

from tests.support.command import python
from tests.support.wires import PROTOCOLS, Turn

MODELS = [
    "test-model",
    "claude-sonnet-5-5",
    "gemini-3.8-flash",
    "ollama/llama3",
    "github_copilot/gpt-4",
    "chatgpt/gpt-5",
]
SCRIPT = """
import gc, json, logging, os, sys, threading
url, port, protocols, models = sys.argv[1], int(sys.argv[2]), sys.argv[3].split(), sys.argv[4].split()
strays, logged = [], []

def guard(event, arguments):
    where = arguments[1] if event == "socket.getaddrinfo" else arguments[1][1] if event == "socket.connect" else port
    if where != port:
        strays.append(repr(arguments))
        raise SystemExit("stopped before it left the process")

class Keep(logging.Handler):
    def emit(self, record):
        logged.append(record.name.partition(".")[0])

sys.addaudithook(guard)
logging.basicConfig(level=logging.DEBUG, handlers=[Keep()])
before = dict(os.environ)
import exarch
idle = "litellm" not in sys.modules and threading.active_count() == 1
tools = [{"type": "function", "function": {"name": "add"}}]
for protocol in protocols:
    for model in models:
        provider = exarch.connect(model, url=url, protocol=protocol, effort="low")
        transcript = [{"role": "user", "content": "Hi"}]
        reply = provider.complete(exarch.Request(transcript, "S", tools, schema={"type": "object"}))
        transcript += [reply.message, {"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": "1"}]
        provider.complete(exarch.Request(transcript, options={"temperature": 1}))
changed = sorted(name for name, _ in os.environ.items() ^ before.items())
noisy = sorted(name for name in set(logged) if "litellm" in name.lower())
print(json.dumps({"idle": idle, "strays": strays, "changed": changed, "noisy": noisy, "collecting": gc.isenabled()}))
"""


def test_it_fetches_nothing_prints_nothing_and_leaves_the_environment_alone(vendor, tmp_path):
    (tmp_path / ".env").write_text("OPENAI_API_KEY=from-dotenv\n")
    vendor.models = [{"id": model} for model in MODELS]
    vendor.default = Turn("Adding.", "Hm.", [("add", {})])
    arguments = (vendor.url, vendor.server_address[1], " ".join(PROTOCOLS), " ".join(MODELS))
    done = python(SCRIPT, *arguments, cwd=tmp_path, env={"LITELLM_MODE": "DEV", "HOME": str(tmp_path)})
    assert done.stderr == ""
    assert json.loads(done.stdout) == {"idle": True, "strays": [], "changed": [], "noisy": [], "collecting": True}
    assert {path.name for path in tmp_path.iterdir()} == {".env", "home"}


CANCELLED = """
import sys, threading, exarch

class Stall:
    # The import waits here until the cancelled call has come back.
    def find_spec(self, name, path=None, target=None):
        if name == "litellm.utils":
            cancel.cancel()
            print(returned.wait(60))
            sys.meta_path.remove(self)

cancel, returned = exarch.Cancel(), threading.Event()
sys.meta_path.insert(0, Stall())
provider = exarch.connect("test-model", url=sys.argv[1])
request = exarch.Request([{"role": "user", "content": "Hi"}])
try:
    provider.complete(request, cancel=cancel)
except exarch.CancelledError as error:
    print(error.usage.unreported)
    returned.set()
print(provider.complete(request).text)
"""


def test_a_cancel_does_not_wait_for_it_and_does_not_spoil_it(vendor):
    vendor.answer("Later.")
    assert python(CANCELLED, vendor.url).stdout.split() == ["0", "True", "Later."]
    assert len(vendor.posts) == 1
