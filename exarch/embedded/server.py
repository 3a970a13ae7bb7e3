"""llama.cpp's server, on a free loopback port behind a random key."""

import atexit
import os
import secrets
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from exarch._util import jsonio
from exarch._util.threads import Guarded
from exarch.accounts.identity import Account
from exarch.accounts.table import EMBEDDED, EMBEDDED_SERVICE
from exarch.catalog.listed import Listed
from exarch.embedded.weights import canonical, gguf_file
from exarch.errors import ConfigError
from exarch.transport.base import HttpRequest
from exarch.transport.network import Network
from exarch.types.cancel import Cancel
from exarch.types.secret import Secret
from exarch.types.settings import Timeouts

WINDOW = 8192
"""The most that is served, since memory grows with it. A model trained on less gets less."""
_NEEDS = ("xllamacpp", "gguf", "huggingface_hub", "ml_dtypes", "safetensors")


class _Servers(Guarded):
    def __init__(self) -> None:
        super().__init__()
        self._served: dict[str, tuple[Account, Listed]] = {}
        self._running: list[Any] = []
        atexit.register(self._running.clear)  # its threads must stop before the interpreter does

    def after_fork(self) -> None:
        """A child has none of the servers' threads, so it goes on using its parent's, and must never stop them."""
        super().after_fork()
        if self._running:
            import ctypes

            ctypes.pythonapi.Py_IncRef(ctypes.py_object(tuple(self._running)))

    def get(self, model: str) -> tuple[Account, Listed]:
        with self._lock:
            if model not in self._served:
                self._served[model] = self._start(model)
            return self._served[model]

    def _start(self, model: str) -> tuple[Account, Listed]:
        if not all(map(find_spec, _NEEDS)):
            raise ConfigError(
                'The embedded model needs the `embedded` extra. In a clone of exarch, run: pip install ".[embedded]"'
            )
        import xllamacpp

        key, params = secrets.token_urlsafe(32), xllamacpp.CommonParams()
        path = gguf_file(model)
        params.model.path, params.model_alias = str(path), {path.stem}  # or each reply would name the whole path
        params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
        params.n_ctx, params.n_parallel = WINDOW, 1  # one slot, so that each request has the whole window
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = max(min((os.cpu_count() or 1) // 2, 8), 1)
        params.sampling.temp = 0.3  # so small a model wanders at the usual temperature
        params.verbosity, params.ui, params.warmup = -1, False, False
        try:
            server = xllamacpp.Server(params)
        except RuntimeError as error:
            raise ConfigError(f"llama.cpp cannot load {model}: {error}. Check that the file is whole.") from None
        self._running.append(server)
        account = account_at(server.listening_address, key)
        return account, Listed(model, _window(account.service.url, key))


def account_at(origin: str, key: str) -> Account:
    return Account(replace(EMBEDDED_SERVICE, url=f"{origin}/v1"), EMBEDDED, given=Secret(key))


def _window(url: str, key: str) -> int | None:
    request = HttpRequest("GET", f"{url}/models", {"Authorization": f"Bearer {key}"}, None, Timeouts(), Cancel())
    with Network().send(request) as response:
        listing = jsonio.decode_or_text(response.read_up_to(1 << 20, 10))
    window: int | None = jsonio.dig(listing["data"][0], "meta", "n_ctx")
    return window


_servers = _Servers()


def serve(model: str) -> tuple[Account, Listed]:
    """Start this model's server, unless it is running. An empty name means the default."""
    return _servers.get(canonical(model))


def unserved(model: str) -> tuple[Account, Listed]:
    """For a replay, which needs no server."""
    return account_at("http://localhost", "replayed"), Listed(canonical(model))
