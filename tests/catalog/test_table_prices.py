"""Every chat model in litellm's table, priced by exarch and by litellm's own calculator."""

import collections
import copy
import json
import math
import re
import time
from datetime import UTC, datetime

import pytest

from exarch.accounts.model_table import search_for, table_entry, table_path
from exarch.catalog.price import bill
from exarch.catalog.table_prices import price_in, table_price
from exarch.types.tally import Tally

TABLE = json.loads(table_path().read_bytes())
# litellm looks under its vendor's prefix first, which hides a bare name's entry. For Perplexity's own Sonar it
# takes the prefix off twice, and so finds the retired route's entry. For a batch on Azure's
# Mistral Large it finds none, and says $0.
CHAT = {
    name: entry
    for name, entry in TABLE.items()
    if entry.get("mode") in ("chat", "responses") and f"{entry['litellm_provider']}/{name}" not in TABLE
    if name not in ("perplexity/perplexity/sonar", "azure/mistral-large-latest")
}
SIZES = (1_000, 32_000, 32_001, 100_001, 128_001, 200_000, 200_001, 256_001, 272_000, 272_001, 600_000)
OUTPUT = 700


def moment(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


@pytest.fixture(scope="module")
def litellm():
    from exarch.wire import loader

    loader.load()
    import litellm

    return litellm


def tallies(entry):
    sized = "tiered_pricing" in entry or any("k_tokens" in field for field in entry)
    for size in SIZES if sized else SIZES[:1]:
        for read, written in ((0, 0), (size // 2, 0), (size // 2, size // 4)):
            yield Tally(size, OUTPUT, read, written)


def usage_in(litellm, tally):
    details = {"cached_tokens": tally.cache_read, "cache_creation_tokens": tally.cache_write}
    counts = {"prompt_tokens": tally.input, "completion_tokens": tally.output}
    return litellm.Usage(**counts, total_tokens=tally.input + tally.output, prompt_tokens_details=details)


def theirs(litellm, name, tally, tier):
    from litellm.cost.batch.calculator import batch_cost_calculator

    provider = TABLE[name]["litellm_provider"].replace("bedrock_converse", "bedrock").partition("-")[0]
    provider = provider if provider in ("vertex_ai", "bedrock") else TABLE[name]["litellm_provider"]
    usage = usage_in(litellm, tally)
    if tier == "batch":
        return sum(batch_cost_calculator(usage, name, provider))
    counts = {"prompt_tokens": tally.input, "completion_tokens": tally.output}
    return sum(
        litellm.cost_per_token(name, custom_llm_provider=provider, usage_object=usage, service_tier=tier, **counts)
    )


def disagreements(litellm, names, now, tier=None):
    known, wrong = 0, []
    for name in names:
        price = table_price(name, now, tier)
        for tally in tallies(TABLE[name]) if price else ():
            if (ours := bill(tally, price.at(tally.input, now)).cost) is not None:
                known += 1
                if not math.isclose(ours, expected := theirs(litellm, name, tally, tier), rel_tol=1e-9):
                    wrong.append((name, tally.input, tally.cache_read, tally.cache_write, ours, expected))
    return known, wrong


def one_of_each_price(names):
    """Many names are one vendor's same prices."""

    def prices(entry):
        return repr([item for item in sorted(entry.items()) if re.search("cost|pric|^litellm_provider", item[0])])

    return {prices(TABLE[name]): name for name in names}.values()


@pytest.mark.parametrize(("tier", "at_least"), [(None, 9000), ("flex", 900), ("priority", 900), ("batch", 900)])
def test_every_cost_agrees_or_is_unknown(litellm, tier, at_least):
    known, wrong = disagreements(litellm, one_of_each_price(CHAT), time.time(), tier)
    assert not wrong and known > at_least


def test_they_agree_on_either_side_of_each_scheduled_change(litellm, monkeypatch):
    scheduled = [name for name, entry in CHAT.items() if "scheduled_pricing" in entry]
    changes = {moment(change["effective_at"]) for name in scheduled for change in TABLE[name]["scheduled_pricing"]}
    for name in scheduled:  # litellm changes its rows in place
        monkeypatch.setitem(litellm.model_cost, name, copy.deepcopy(TABLE[name]))
    for now in sorted(change + offset for change in changes for offset in (-1, 0)):
        monkeypatch.setattr(time, "time", lambda now=now: now)
        litellm.utils._invalidate_model_cost_lowercase_map()
        for tier in (None, "batch"):
            known, wrong = disagreements(litellm, scheduled, now, tier)
            assert known and not wrong, now
    monkeypatch.undo()
    litellm.utils._invalidate_model_cost_lowercase_map()


@pytest.mark.parametrize("hour", ["00:00", "12:59", "13:00", "14:00", "23:59"])
def test_they_agree_on_and_off_peak(litellm, hour):
    from litellm.cost.shared.token_cost import generic_cost_per_token

    now, tally = moment(f"2027-01-05T{hour}"), Tally(1000, OUTPUT, 400)
    prices = {name: price for name in CHAT if "off_peak_pricing" in CHAT[name] and (price := table_price(name, now))}
    assert prices
    for name, price in prices.items():
        vendor, at = CHAT[name]["litellm_provider"], datetime.fromtimestamp(now, UTC)
        expected = sum(generic_cost_per_token(name, usage_in(litellm, tally), vendor, current_time=at))
        assert bill(tally, price.at(1000, now)).cost == pytest.approx(expected), name


def test_nearly_every_model_with_both_rates_has_a_price():
    priced = [name for name, entry in CHAT.items() if {"input_cost_per_token", "output_cost_per_token"} <= entry.keys()]
    assert sum(table_price(name, time.time()) is None for name in priced) < len(priced) / 100


@pytest.mark.parametrize("maker", ["gpt-6", "claude-", "gemini/gemini-3"])
def test_no_model_of_the_main_makers_lacks_a_price(maker):
    names = [name for name, entry in CHAT.items() if name.startswith(maker) and "output_cost_per_token" in entry]
    assert names and [name for name in names if table_price(name, time.time()) is None] == []


@pytest.mark.parametrize(
    "field",
    [
        "input_cost_per_thought",
        "weekend_pricing",
        "loyalty_discount",
        "input_cost_per_token_above_9_turns",
        "input_cost_per_image_token",
    ],
)
def test_a_field_about_money_that_is_not_understood_makes_the_price_unknown(field):
    plain = {"input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6}
    assert price_in(plain) and price_in(plain | {field: 0}) and price_in(plain | {field: 3e-6}) is None


def test_searching_the_file_finds_what_parsing_it_does():
    text = table_path().read_text()
    headings = collections.Counter(re.findall(r'("[^"\n]+"): \{', text))
    assert [name for name in CHAT if headings[json.dumps(name)] != 1] == []
    for name in list(TABLE)[::150]:
        assert search_for(name) == TABLE[name]
    assert search_for("no such model") is None and table_entry("off_peak_pricing") is None
