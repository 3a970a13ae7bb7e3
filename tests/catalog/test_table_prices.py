"""Every chat model in litellm's table, priced by exarch and by litellm's own calculator."""

import json
import math
import time
from datetime import UTC, datetime

import pytest

from exarch.accounts.hosts import later_services
from exarch.accounts.model_table import table_entry, table_names, table_path
from exarch.accounts.table import BUILT_IN
from exarch.catalog.price import bill
from exarch.catalog.table_prices import price_in, table_price
from exarch.types.tally import Tally

TABLE = json.loads(table_path().read_bytes())
CHAT = {name: entry for name, entry in TABLE.items() if entry.get("mode") in ("chat", "responses")}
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
    return sum(litellm.cost_per_token(name, custom_llm_provider=provider, usage_object=usage, service_tier=tier, **counts))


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
