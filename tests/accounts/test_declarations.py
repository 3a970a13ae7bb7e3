import traceback

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exarch
from exarch import ConfigError
from exarch.accounts.address import checked_url
from tests.support.vendor import KEY, MODEL, failure

URL = "http://127.0.0.1:8080/v1"
LAB = f'[services.lab]\nurl = "{URL}"\n'


@pytest.fixture
def declared(home, addresses):
    def load(text):
        (home / "config.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        rows = exarch.Bureau.open(services=addresses).providers()
        return [(row.id, row.url, row.source, row.variable) for row in rows if row.withdrawable]

    return load


@pytest.mark.parametrize(
    "text",
    [
        LAB,
        "\ufeff" + LAB.replace("\n", "\r\n"),
        f"version = 1\n[Services.lab]\nURL = ' {URL}/ '\nprotocol = 'OpenAI'",
        f'services.lab = {{url = "{URL}/chat/completions"}}',
    ],
)
def test_a_declaration_as_people_save_it(declared, text):
    assert declared(text) == [("lab", URL, "none", "LAB_API_KEY")]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("", "cannot be empty"),
        ("a:b", "holds a colon"),
        ("a\\u001bb", "holds a control character"),
        ("lab ", "stray spaces"),
        ("my  lab", "stray spaces"),
        ("it's", "holds a quote"),
        ("chatgpt · a", "a ·"),
        ("OpenAI", "belongs to the built-in service openai"),
        ("embedded", "belongs to the built-in"),
        ("google", "from GOOGLE_API_KEY, which holds gemini's"),
        ("dashscope", "from DASHSCOPE_API_KEY, which holds qwen's"),
        ("opencode_go", "from OPENCODE_GO_API_KEY, which holds opencode-go's"),
        ("my_lab", "from MY_LAB_API_KEY, which holds my-lab's"),
        ("My-Lab", "already an endpoint named 'my-lab'"),
    ],
)
def test_each_bad_name_is_refused_in_its_own_words(declared, name, cause):
    with pytest.raises(ConfigError, match=rf"config\.toml: .*{cause}") as caught:
        declared(f'[services.my-lab]\nurl = "{URL}"\n[services."{name}"]\nurl = "{URL}"')
    assert str(caught.value).isprintable()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'{LAB}key = "{KEY}"', 'key may only be "none".*LAB_API_KEY'),
        (f'{LAB}key = ["{KEY}"]', "key may only be"),
        (f"{LAB}key.{KEY} = 1", "key may only be"),
        (f"{LAB}key = {KEY}", "not valid TOML at line 3"),
        (f"{LAB}key = “{KEY}”", "straight quotes"),
        (f'{LAB}key = "{KEY}', "not valid TOML"),
        (f"{LAB}key = {{{KEY} = 1, {KEY} = 2}}", "not valid TOML"),
        (f'{LAB}key = "none"\nkey = "{KEY}"', "set twice"),
        (f'{LAB}api_key = "{KEY}"', "'api_key', which is unknown"),
        (f"{LAB}{KEY} = 1", "a setting, which is unknown"),
        (f'{LAB}protocol = "{KEY}"', "protocol must be one of"),
        (f'{LAB}key = "{KEY}"'.encode("utf-16"), "not UTF-8"),
        (f'[services.lab]\nurl = "{URL}?key={KEY}"', "no user name, password, query"),
        (f'[services.lab]\nurl = "http://me:{KEY}@127.0.0.1"', "no user name, password"),
        (f'[services.lab]\nurl = "http://127.0.0.1:{KEY}"', "malformed host or port"),
        (f'[services.lab]\nurl = "{KEY}"', "must start with http"),
        (f'[services]\nkey = "{KEY}"', "its own heading"),
        ("[services.lab]", "has no url"),
        (f"[services.llama3.1]\nurl = '{URL}'", "with a dot needs quotes"),
        (LAB.replace("services", "service"), "'service', which is unknown"),
        (LAB.replace("\n", "\r"), "line 1. Its lines end in CR"),
        (f"```toml\n{LAB}```", "line 1. Remove the Markdown fence"),
        (LAB.replace("url ", "url\xa0"), "line 2. It holds a no-break"),
        (LAB.replace("lab", "my lab"), "line 1. A heading reads"),
        ("version = 2", "only version = 1"),
        pytest.param("#" * 300_000, "larger than 256 KB", id="large"),
        pytest.param("a." * 50_000 + "a = 1", "nested too deeply", id="dotted"),
        pytest.param("a = " + "[" * 50_000, "not valid TOML", id="nested"),
        pytest.param("".join(LAB.replace("lab", f"lab{n}") for n in range(201)), "at most 200", id="many"),
    ],
)
def test_a_bad_file_names_its_cause_and_never_a_key(declared, text, cause):
    with pytest.raises(ConfigError, match=cause) as caught:
        declared(text)
    assert KEY not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("end", ["", "/", "/chat/completions", "/chat/completions/", "/models"])
def test_a_pasted_route_works(vendor, bureau, wallet, key_sent, end):
    wallet.add_endpoint("lab", vendor.url + end, key=KEY)
    assert key_sent(bureau.connect(MODEL)) == KEY
    assert vendor.last.path == "/v1/chat/completions"


@pytest.mark.parametrize("account", ["lab", None])
def test_a_missing_v1_is_named(vendor, bureau, wallet, key_sent, account):
    vendor.pages["/models"] = vendor.default = failure(404, "Not found.")
    wallet.add_endpoint("lab", vendor.origin, keyless=True)
    with pytest.raises(exarch.ExarchError, match="/v1"):
        key_sent(bureau.connect(MODEL, account=account))


@given(st.text("ab1./:[]%@?# é\n-", max_size=20).map("http://".__add__) | st.text(max_size=20))
def test_any_address_is_refused_or_made_safe(text):
    try:
        url = checked_url(text)
    except ConfigError:
        return
    assert url.isascii() and url.isprintable() and not set(url) & set(" ?#") and not url.endswith("/")
    assert checked_url(url) == url


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[services.lab]\nurl = "http://h"\nprice = 0.2', "a price reads { input"),
        ('[services.lab]\nurl = "http://h"\nprice = { input = 0.2 }', "needs both rates"),
        ('[services.lab]\nurl = "http://h"\nprice = { input = "$0.20", output = 1 }', "as plain numbers"),
        ('[services.lab]\nurl = "http://h"\nprice = { input = -1, output = 1 }', "dollars per million tokens"),
        ('[services.lab]\nurl = "http://h"\nprice = { prompt = 1, output = 1 }', "'prompt', which is unknown"),
        ("[prices.openai]\ngpt-4.1 = { input = 1, output = 2 }", "A name with a dot needs quotes"),
        ("[prices.opnai]\nm = { input = 1, output = 2 }", "names no account"),
        ("[prices]\ninput = 1", "under their account's heading"),
        ('[services.lab]\nurl = "http://h"\nheaders = "X: y"', "headers takes"),
        ('[services.lab]\nurl = "http://h"\nheaders = { X = "$5" }', "Write $$ for a dollar sign"),
    ],
)
def test_a_slip_in_a_price_or_a_header_is_named(home, text, cause):
    (home / "config.toml").write_text(text)
    with pytest.raises(exarch.ConfigError) as raised:
        exarch.providers()
    assert cause in str(raised.value) and "config.toml" in str(raised.value)
