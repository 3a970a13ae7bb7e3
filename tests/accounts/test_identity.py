import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from exarch import ConfigError
from exarch.accounts.identity import Account, find, label
from exarch.accounts.table import BUILT_IN

*KEYED, CHATGPT = BUILT_IN
OTHERS = [Account.of(service) for service in KEYED]


def login(handle, issued):
    return Account(CHATGPT, handle, issued)


def labels(*accounts):
    return [label(account, accounts) for account in accounts]


def test_a_label_says_no_more_than_it_must():
    assert labels(OTHERS[0], login("a@x.org", "1"), login("b@x.org", "2")) == [
        "anthropic",
        "chatgpt · a@x.org",
        "chatgpt · b@x.org",
    ]


def test_a_tie_is_broken_by_the_issued_id():
    assert labels(login("a@x.org", "1"), login("a@x.org", "2")) == ["chatgpt · a@x.org · 1", "chatgpt · a@x.org · 2"]


def test_a_handle_cannot_spell_out_a_siblings_label():
    found = labels(login("a@x.org", "1"), login("a@x.org", "2"), login("a@x.org · 1", "3"))
    assert found == ["chatgpt · a@x.org · 1", "chatgpt · a@x.org · 2", "chatgpt · a@x.org · 1 · 3"]


# So few words that ties and impersonations are the rule.
_WORDS = st.sampled_from(["chatgpt", "anthropic", "a", "1", "2"])
_LOGINS = st.dictionaries(_WORDS, st.lists(_WORDS, min_size=1, max_size=3).map(" · ".join))


@settings(max_examples=400)
@given(_LOGINS)
@example({"1": "chatgpt", "2": "chatgpt", "a": "1"})
def test_labels_are_unique_and_ids_find_their_account(handles):
    accounts = [*OTHERS[:2], *(login(handle, issued) for issued, handle in handles.items())]
    found = labels(*accounts)
    assert len(set(found)) == len(accounts)
    assert labels(*reversed(accounts)) == found[::-1]
    for account, name in zip(accounts, found, strict=True):
        assert find(account.id, accounts) == find(name, accounts) == account


@pytest.mark.parametrize("typed", ["chatgpt:1", "chatgpt", " ChatGPT ", "A@x.org", "chatgpt · a@x.org"])
def test_an_only_login_answers_to_any_of_its_names(typed):
    assert find(typed, [*OTHERS, login("a@x.org", "1")]).id == "chatgpt:1"


def test_a_handle_cannot_take_a_services_name():
    assert find("anthropic", [login("anthropic", "1"), *OTHERS]) == OTHERS[0]


def test_an_ambiguous_name_lists_the_ids():
    with pytest.raises(ConfigError, match=r"several accounts.*chatgpt:1.*chatgpt:2"):
        find("a@x.org", [login("a@x.org", "1"), login("a@x.org", "2")])


def test_an_unknown_name_lists_the_accounts():
    with pytest.raises(ConfigError, match=r"no account 'chatgpt'.*anthropic, openai.*exarch login"):
        find("chatgpt", OTHERS)
