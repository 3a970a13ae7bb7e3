import multiprocessing
import pickle
from typing import Literal

import pytest
import requests

import exarch
from exarch.embedded import server, weights
from tests.support.command import python, run
from tests.support.samples import PDF, PNG

live = pytest.mark.embedded


@pytest.fixture
def model():
    return exarch.connect(account="embedded", temperature=0, max_tokens=40)


@live
def test_the_command_streams_an_answer_with_no_key():
    done = run("ask", "--provider", "embedded", "--max-tokens", 40, "What is the capital of France?")
    assert done.returncode == 0
    assert "Paris" in done.stdout
    assert " out · $0.0000" in done.stderr.splitlines()[-1]


@live
@pytest.mark.parametrize("attachment", [PNG, PDF])
def test_an_image_or_a_pdf_is_refused(model, attachment):
    with pytest.raises(exarch.InputError, match="It takes only text"):
        model.ask("What is this?", attachment)


@live
def test_a_schema_is_enforced(model):
    assert model.ask("Is the sky blue?", schema=Literal["yes", "no"]).value in ("yes", "no")


@live
def test_a_chat_recovers_from_a_real_overflow(model, caplog):
    filler = [{"role": "user", "content": "1" * 8200}, {"role": "assistant", "content": "Noted."}]
    chat = model.chat(transcript=filler, overflow="shed")
    assert "Paris" in chat.ask("What is the capital of France?").text
    assert (len(chat.transcript), model.window) == (4, 8192)
    assert "no longer fits" in caplog.text
    assert chat.ask("And of Italy?").text


@live
def test_the_server_wants_its_key(model):
    account, _ = server.serve("")
    assert account.service.url.startswith("http://127.0.0.1:")
    assert requests.post(f"{account.service.url}/chat/completions", json={}, timeout=10).status_code == 401
    assert account.given.reveal().encode() not in pickle.dumps(model)


def _capital(provider):
    return provider.ask("What is the capital of France?").text


@live
def test_a_forked_child_uses_its_parents_server(model):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert "Paris" in pool.apply(_capital, (model,))
    assert "Paris" in _capital(model)


@live
def test_a_gguf_file_can_be_named(model, tmp_path):
    (path := tmp_path / "mine.gguf").symlink_to(weights.gguf_file(weights.DEFAULT))
    assert "Paris" in _capital(exarch.connect(str(path), account="embedded", temperature=0, max_tokens=40))


@live
@pytest.mark.parametrize(("data", "told"), [(b"junk", "not a GGUF file"), (b"GGUF junk", "cannot load")])
def test_a_file_that_is_no_model_says_so(tmp_path, data, told):
    (path := tmp_path / "bad.gguf").write_bytes(data)
    with pytest.raises(exarch.ConfigError, match=told):
        exarch.connect(str(path), account="embedded")


def test_an_unknown_name_says_what_can_be_named():
    with pytest.raises(exarch.ConfigError, match="OWNER/REPO/FILE"):
        exarch.connect("gpt-6-luna", account="embedded")


def test_it_is_never_a_fallback():
    with pytest.raises(exarch.ConfigError, match="No account is set up"):
        exarch.ask("Hi", model=weights.DEFAULT)


def test_without_the_extra_it_says_how_to_install_it():
    done = python("import sys, exarch; sys.modules['xllamacpp'] = None; exarch.connect(account='embedded')")
    assert 'pip install ".[embedded]"' in done.stderr
