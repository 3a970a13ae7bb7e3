"""Real servers on free loopback ports, all serving the embedded model. `.ci/install-servers` installs them."""

import json
import os
import secrets
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import requests

from exarch.embedded.weights import DEFAULT, gguf_file
from tests.support.vendor import Vendor

HERE = Path(__file__).parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
INSTALLED = Path(os.environ.get("EXARCH_TEST_SERVERS") or CACHE / "exarch-test-servers")
WINDOW = 768
_NO_DOWNLOADS = ("OFFLINE_MODE", "LOCAL_MODEL_COST_MAP", "LOCAL_ANTHROPIC_BETA_HEADERS", "LOCAL_BLOG_POSTS")


class Server:
    model, window, key = "smol", WINDOW, None

    def __init__(self, folder, dead_end, program, ready):
        self.program = INSTALLED / program
        if not self.program.exists():
            pytest.fail(f"{self.program} is missing. Run .ci/install-servers.")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.origin, self.folder, self._ready = f"http://127.0.0.1:{self.port}", folder, ready
        proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), dead_end.origin) | {"NO_PROXY": "127.0.0.1"}
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), **proxies}
        self.arguments, self._process = [], None

    def start(self):
        with open(log := self.folder / "log", "a") as output:
            self._process = subprocess.Popen(
                [self.program, *map(str, self.arguments)],
                env=self.environment,
                cwd=self.folder,
                stdout=output,
                stderr=output,
            )
        give_up = time.monotonic() + 170
        while self._process.poll() is None and time.monotonic() < give_up:
            with suppress(requests.RequestException):
                if requests.get(self.origin + self._ready, timeout=5, proxies={"http": ""}).ok:
                    return
            time.sleep(0.1)
        self.stop()
        pytest.fail(f"{self.program.name} did not start:\n{log.read_text()[-2000:]}")

    def stop(self):
        """As a crash would, and with the processes that it started."""
        if self._process.poll() is None:
            for process in (parent := psutil.Process(self._process.pid), *parent.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self._process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


@pytest.fixture(scope="session")
def weights():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EXARCH_HOME", str(INSTALLED / "home"))
        return gguf_file(DEFAULT)


@pytest.fixture(scope="session")
def new_server(tmp_path_factory):
    with Vendor() as dead_end:  # whatever a server would download ends here
        yield lambda *facts: Server(tmp_path_factory.mktemp("server"), dead_end, *facts)


@pytest.fixture(scope="session")
def llama(new_server, weights):
    server = new_server("llama.cpp/bin/llama-server", "/health")
    # conda-forge's build widens 16-bit weights in software, which makes it several times slower.
    widen = [server.program.with_name("llama-quantize"), weights, wide := server.folder / "smol.gguf", "F32"]
    subprocess.run(widen, check=True, capture_output=True)
    server.environment["MKL_NUM_THREADS"] = "1"
    server.arguments = [
        *("-m", wide, "--alias", "smol", "--host", "127.0.0.1", "--port", server.port, "-c", WINDOW, "-np", 1),
        *("--threads", 1, "--offline", "--no-webui", "--jinja", "--chat-template-file", HERE / "chatml.jinja"),
    ]
    with server:
        yield server
    wide.unlink()


@pytest.fixture(scope="session")
def ollama(new_server, weights):
    server = new_server("ollama/bin/ollama", "/api/version")
    server.arguments = ["serve"]
    server.environment |= {"OLLAMA_HOST": server.origin, "OLLAMA_NO_CLOUD": "1", "OLLAMA_CONTEXT_LENGTH": str(WINDOW)}
    (server.folder / "Modelfile").write_text(f"FROM {weights}\n{(HERE / 'Modelfile').read_text()}")
    with server:
        command = [server.program, "create", "smol"]
        subprocess.run(command, env=server.environment, cwd=server.folder, check=True, capture_output=True)
        yield server


@pytest.fixture(scope="session")
def proxy(new_server, llama):
    server = new_server("proxy/bin/litellm", "/health/liveliness")
    upstream = {"model": "hosted_vllm/smol", "api_base": f"{llama.origin}/v1", "api_key": "none"}
    config = {
        "model_list": [{"model_name": "smol", "litellm_params": upstream}],
        "litellm_settings": {"telemetry": False},
    }
    (server.folder / "proxy.yaml").write_text(json.dumps(config))
    server.arguments = ["--config", "proxy.yaml", "--host", "127.0.0.1", "--port", server.port]
    server.key = f"sk-{secrets.token_hex(32)}"
    server.environment |= {f"LITELLM_{name}": "True" for name in _NO_DOWNLOADS} | {"LITELLM_MASTER_KEY": server.key}
    with server:
        yield server
