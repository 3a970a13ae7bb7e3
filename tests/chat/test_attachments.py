import base64
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exarch
from exarch.chat import attachments
from exarch.testing import scripted
from tests.support.samples import GIF, PDF, PNG, WAV, encoded


def sent(*parts):
    provider = scripted("ok")
    provider.ask(*parts)
    return provider.requests[0].transcript[0]["content"]


def test_images_pdfs_and_text_reach_every_wire(vendor, any_provider, tmp_path):
    (tmp_path / "bill.pdf").write_bytes(PDF)
    (tmp_path / "notes.txt").write_text("buy milk")
    any_provider.ask("Total this", PNG, tmp_path / "bill.pdf", tmp_path / "notes.txt")
    text = vendor.last.text
    places = [text.index(piece) for piece in ("Total this", encoded(PNG), encoded(PDF), "buy milk")]
    assert places == sorted(places)
    assert "image/png" in text
    assert "application/pdf" in text


@pytest.mark.parametrize("size", [49_144, 49_145, 1_000_000])
def test_a_large_image_arrives_whole(vendor, provider, size):
    picture = b"\x89PNG\r\n\x1a\n" + random.Random(0).randbytes(size)
    provider.ask("What is this?", picture)
    assert f'"data:image/png;base64,{base64.b64encode(picture).decode()}"' in vendor.posts[-1].text


def test_a_string_is_text_even_if_it_names_a_file_or_a_url(vendor, provider, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("hunter2")
    gets = len(vendor.gets)
    provider.ask(str(secret), f"{vendor.origin}/cat.png")
    assert "hunter2" not in vendor.last.text
    assert len(vendor.gets) == gets


def test_the_contents_decide_the_kind_and_not_the_name(tmp_path):
    (photo := tmp_path / "photo.txt").write_bytes(PNG)
    assert sent(photo)[0]["image_url"]["url"].startswith("data:image/png;")


@pytest.mark.parametrize("text", ["BMW sales rose", "GIFT ideas", "MZ is a code", "ID3 tags"])
def test_text_that_begins_like_a_signature_is_text(text):
    assert sent(text.encode()) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["Café “Zoë” – total €5\nnaïve", "£5", "a–b"])
def test_a_text_file_reads_the_same_however_it_was_saved(tmp_path, encoding, text):
    (path := tmp_path / "note.txt").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert sent(path) == f'<file name="note.txt">\n{text}\n</file>'


@given(st.text(st.characters(exclude_categories=("Cs", "Cc", "Cf")), min_size=1).filter(str.strip))
def test_any_utf8_text_arrives_unchanged(text):
    assert sent(b"- " + text.encode()) == f"- {text}"


def test_a_kind_that_the_wire_cannot_carry_is_refused_by_name(vendor, bureau):
    with pytest.raises(exarch.InputError, match="image/gif"):
        vendor.connect("gemini", bureau=bureau).ask("Look", GIF)
    assert not vendor.posts


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (WAV, "audio/x-wav"),
        (bytes(range(256)), "binary data"),
        ("Café".encode("cp1252"), "saved as UTF-8"),
        (b"", "empty"),
        (Path("~$missing.png"), "missing.png: No such file"),
        (Path(), "directory"),
    ],
    ids=["audio", "binary", "code page", "empty", "missing", "folder"],
)
def test_what_cannot_be_attached_says_why(part, cause):
    with pytest.raises(exarch.InputError, match=cause):
        sent("Look", part)


def test_an_oversized_file_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(attachments, "LARGEST_ATTACHMENT", 1 << 20)
    (path := tmp_path / "big.txt").write_bytes(b"x" * (2 << 20))
    with pytest.raises(exarch.InputError, match=r"big\.txt is larger than 1 MB"):
        sent(path)
