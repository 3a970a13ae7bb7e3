import pytest

from exarch import Bureau, Request
from tests.support.asking import USER
from tests.support.vendor import KEY, MODEL


@pytest.fixture
def sent(vendor, home, clock):
    """The body that goes out for a request. `where` is a protocol, or a built-in service moved to the vendor."""

    def send(where, model=MODEL, transcript=(USER,), tuning=None, **request):
        vendor.models, vendor.strict = [{"id": model}], True
        if where.startswith("@"):
            bureau = Bureau.open(services={where[1:]: vendor.url}, clock=clock)
            vendor.host = where[1:]
            provider = bureau.connect(model, account=where[1:], key=KEY, **tuning or {})
        else:
            provider = vendor.connect(where, model, bureau=Bureau.open(clock=clock), **tuning or {})
        provider.complete(Request(transcript, **request))
        return vendor.last.body

    return send
