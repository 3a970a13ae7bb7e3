"""Finding a model's GGUF file: on disk, on the hub, or converted from the default model's weights."""

import logging
import os
import re
from pathlib import Path

from exarch import storage
from exarch._util.text import one_line
from exarch.errors import ConfigError
from exarch.types.app import EXARCH

log = logging.getLogger("exarch")
DEFAULT = "HuggingFaceTB/SmolLM2-135M-Instruct"
_SOURCES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
_HUB_FILE = re.compile(r"([\w][\w.-]*/[\w.-]+)[/:]([\w./-]+\.gguf)", re.IGNORECASE)


def canonical(model: str) -> str:
    """A name that means the same model from any directory."""
    if model.casefold() in ("", DEFAULT.casefold(), DEFAULT.casefold().partition("/")[2]):
        return DEFAULT
    if (path := Path(os.path.expanduser(model))).is_file():
        return str(path.absolute())
    if _HUB_FILE.fullmatch(model):
        return model
    raise ConfigError(
        f"There is no embedded model {model!r}. Leave the model out for {DEFAULT}, "
        "or name a GGUF file: its path, or OWNER/REPO/FILE.gguf on the Hugging Face hub."
    )


def gguf_file(model: str) -> Path:
    if model == DEFAULT:
        return _converted_default()
    on_hub = not Path(model).is_absolute() and _HUB_FILE.fullmatch(model)
    path = _download(on_hub[1], on_hub[2]) if on_hub else Path(model)
    with storage.explained(f"read {path}"), open(path, "rb") as file:
        if file.read(4) != b"GGUF":
            raise ConfigError(f"{path} is not a GGUF file. Name one that llama.cpp can load.")
    return path


def _converted_default() -> Path:
    from filelock import FileLock

    from exarch.embedded.convert import write_gguf

    path = EXARCH.directory("cache") / "models" / "SmolLM2-135M-Instruct-f16.gguf"
    if not path.exists():
        with storage.explained(f"write {path}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{path}.lock"):  # a download may take longer than the usual wait for a lock
                if not path.exists():
                    log.warning("Setting up %s (270 MB). This happens once.", DEFAULT)
                    draft = path.with_suffix(".draft")
                    write_gguf({name: _download(DEFAULT, name) for name in _SOURCES}, draft)
                    draft.replace(path)
    return path


def _download(repository: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, name), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, name))
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        reason = one_line(str(error), 200)
    raise ConfigError(f"Cannot download {name} of {repository}: {reason} Check the name and the network.")
