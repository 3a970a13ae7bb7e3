from dataclasses import replace

import pytest

from exarch.accounts.table import BATCH_APIS
from tests.support.batch_apis import batch_vendor
from tests.support.billing import PRICE


@pytest.fixture(params=["openai-responses", "anthropic", "gemini"])
def protocol(request):
    return request.param


@pytest.fixture
def vendor(protocol):
    with batch_vendor(protocol) as server:
        yield server


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def run(vendor, bureau, out):
    def run(rows, template=None, *, provider=None, **options):
        provider = provider or vendor.connect(bureau=bureau, price=PRICE)
        return provider.map(rows, template, **{"out": out, "overnight": True, "progress": False, **options})

    return run


@pytest.fixture
def limit_batches(vendor, protocol, monkeypatch):
    """Lowers a limit on one batch, both at the vendor and in what exarch knows of it."""

    def limit(**limits):
        vars(vendor).update(limits)
        monkeypatch.setitem(BATCH_APIS, protocol, replace(BATCH_APIS[protocol], **limits))

    return limit
