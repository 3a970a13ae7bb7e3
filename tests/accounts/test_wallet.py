import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exarch
from exarch import ConfigError
from tests.support.vendor import KEY, MODEL

URL = "http://127.0.0.1:8080/v1"


def endpoints(bureau):
    return {row.id: row.source for row in bureau.providers() if row.withdrawable}


def contents(home):
    return {path.name: path.read_bytes() for path in home.iterdir() if path.suffix != ".lock"}


@pytest.mark.usefixtures("either_vault")
def test_changes_reach_a_live_bureau(vendor, bureau, wallet, key_sent):
    assert bureau.available() == []
    wallet.add_endpoint("lab", vendor.url, key=f" {KEY}\n")
    provider = bureau.connect(MODEL)
    for key in ("sk-second-key-1", "sk-second-key-2"):
        wallet.set_key("LAB", key)
        assert key_sent(provider) == key
    wallet.forget_endpoint("lab")
    with pytest.raises(ConfigError, match="was removed or changed"):
        key_sent(provider)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda wallet: wallet.set_key("openai", " \n"), "not a key"),
        (lambda wallet: wallet.set_key("openai", "sk-a\nsk-b"), "not a key"),
        (lambda wallet: wallet.set_key("openai", None), "not a key"),
        (lambda wallet: wallet.set_key("openai", "k" * 20_000), "longer than"),
        (lambda wallet: wallet.set_key(KEY, "openai"), "No service has that name"),
        (lambda wallet: wallet.set_key("chatgpt", KEY), "exarch login"),
        (lambda wallet: wallet.set_key("free", KEY), 'declared with key = "none"'),
        (lambda wallet: wallet.add_endpoint("lab", URL, key=KEY), "already an endpoint"),
        (lambda wallet: wallet.add_endpoint("google", URL, key=KEY), "GOOGLE_API_KEY"),
        (lambda wallet: wallet.add_endpoint("new", "localhost:8080", key=KEY), "must start with http"),
        (lambda wallet: wallet.add_endpoint("new", f'"{URL}"', key=KEY), "holds a quote"),
        (lambda wallet: wallet.add_endpoint("new", URL, "grpc", key=KEY), "protocol must be"),
        (lambda wallet: wallet.add_endpoint("new", URL, key=""), "not a key"),
        (lambda wallet: wallet.add_endpoint("new", URL, key=KEY, keyless=True), "both"),
        (lambda wallet: wallet.forget_endpoint("openai"), "built in"),
    ],
)
def test_a_refused_change_writes_nothing(wallet, home, change, cause):
    wallet.add_endpoint("lab", URL, key="sk-already-saved")
    wallet.add_endpoint("free", URL, keyless=True)
    before = contents(home)
    with pytest.raises(ConfigError, match=cause) as caught:
        change(wallet)
    assert contents(home) == before
    assert KEY not in str(caught.value)


_LAYOUTS = [
    ("", "# about {0}\n[services.{0}]\n# inside {0}\nurl = '{1}'\n\n"),
    ("[services]\n", "# about {0}\n{0} = {{url = '{1}'}}\n"),
    ("[services]\n", "# about {0}\n{0}.url = '{1}'\n{0}.key = 'none'\n"),
    ("", "# about {0}\nservices.{0}.url = '{1}'\nservices.{0}.key = 'none'\n"),
]


@given(
    layout=st.sampled_from(_LAYOUTS),
    names=st.lists(st.sampled_from(["a", "ab", "url", "services"]), min_size=1, unique=True),
    newline=st.sampled_from(["\n", "\r\n"]),
    end=st.sampled_from(["", "# the end"]),
    added=st.sampled_from(["new", "llama3.1", "my lab", "größe", "a\\b"]),
    data=st.data(),
)
def test_every_comment_survives_a_rewrite(home, bureau, wallet, layout, names, newline, end, added, data):
    text = "# top\n" + layout[0] + "".join(layout[1].format(name, URL) for name in names) + end
    (path := home / "config.toml").write_text(text, newline=newline)
    removed = data.draw(st.sampled_from(names))
    wallet.add_endpoint(added, URL)
    wallet.forget_endpoint(removed)
    assert endpoints(bureau).keys() == {*names, added} - {removed}
    after = path.read_bytes().decode().split(newline)
    assert [line for line in after if "#" in line] == [line for line in text.split("\n") if "#" in line]


def test_an_inline_table_of_services_is_rewritten_in_place(home, bureau, wallet):
    (home / "config.toml").write_text(f"services = {{a = {{url = '{URL}'}}}} # mine\n")
    wallet.add_endpoint("b", URL, keyless=True)
    wallet.forget_endpoint("a")
    assert endpoints(bureau) == {"b": "keyless"}
    assert (home / "config.toml").read_text().endswith(" # mine\n")


@pytest.mark.usefixtures("either_vault")
@pytest.mark.parametrize("by_hand", [False, True])
def test_a_saved_key_does_not_pass_to_a_later_endpoint(home, bureau, wallet, by_hand):
    wallet.add_endpoint("lab", URL, key=KEY)
    if by_hand:
        (home / "config.toml").unlink()
    else:
        wallet.forget_endpoint("lab")
    wallet.add_endpoint("lab", URL)
    assert endpoints(bureau) == {"lab": "none"}


@pytest.mark.usefixtures("either_vault")
def test_a_saved_key_does_not_follow_an_edited_address(vendor, home, bureau, wallet):
    wallet.add_endpoint("lab", URL, key=KEY)
    (home / "config.toml").write_text(f"[services.lab]\nurl = '{vendor.url}'\n")
    with pytest.raises(ConfigError, match="the saved one was for another address"):
        bureau.connect(MODEL, account="lab")
    assert vendor.gets == []


def test_a_key_stranded_in_a_locked_manager_passes_to_nobody(home, addresses, use_manager):
    working = use_manager("Working")
    exarch.Wallet().add_endpoint("lab", URL, key=KEY)
    use_manager("Locked")
    exarch.Wallet().forget_endpoint("lab")
    use_manager("Working")
    (home / "config.toml").write_text(f"[services.lab]\nurl = '{URL}'\n")
    assert working.entries()["exarch/lab"].endswith(KEY)
    assert endpoints(exarch.Bureau.open(services=addresses)) == {"lab": "none"}


def test_an_old_provider_is_not_given_its_successors_key(vendor, bureau, wallet, key_sent):
    wallet.add_endpoint("lab", vendor.url, key="sk-the-first-key")
    provider = bureau.connect(MODEL)
    wallet.forget_endpoint("lab")
    wallet.add_endpoint("lab", f"{vendor.origin}/other", key=KEY)
    with pytest.raises(ConfigError, match="was removed or changed"):
        key_sent(provider)
    assert vendor.posts == []


WRITER = f"""
import sys, exarch
wallet, me = exarch.Wallet(), sys.argv[1]
wallet.vault()
print(flush=True)
input()
for n in range(6):
    wallet.add_endpoint(f"{{me}}{{n}}", "{URL}", key=f"sk-the-key-of-{{me}}{{n}}")
    wallet.set_key(me, f"sk-the-key-of-000{{n}}")
wallet.forget_endpoint(f"{{me}}0")
"""


def test_processes_that_write_at_once_lose_nothing(bureau):
    names, pipes = ("xai", "qwen", "openai"), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, name], **pipes) for name in names]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    while any(writer.poll() is None for writer in writers):
        bureau.providers()  # a reader never meets half a file
    assert [(writer.communicate()[0], writer.returncode) for writer in writers] == [(b"", 0)] * 3
    wanted = {f"{name}{n}": f"{name}{n}"[-4:] for name in names for n in range(1, 6)} | dict.fromkeys(names, "0005")
    assert {row.id: row.last_four for row in bureau.providers() if row.last_four or row.withdrawable} == wanted
