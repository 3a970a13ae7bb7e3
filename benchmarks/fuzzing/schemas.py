"""A caller's JSON Schema, on its way to each vendor."""

from contextlib import suppress

import exarch
from benchmarks.fuzzing.mutation import lines
from exarch._util.jsonio import decode_or_text
from exarch.types.schema import Schema
from exarch.wire.schemas import ANTHROPIC, GEMINI, OPENAI, fit
from tests.support.strict import schemas as documented
from tests.support.strict.asked_types import EXAMPLES


def schemas(data, _):
    """A schema that is valid gets a form that keeps each vendor's rules."""
    if not isinstance(given := decode_or_text(data), dict):
        return
    with suppress(exarch.InputError):
        schema = Schema.of(given)
        fitted = fit(OPENAI, schema, [])
        documented.check_openai(fitted.schema, strict=fitted.strict)
        documented.check_anthropic(list(filter(None, [fit(ANTHROPIC, schema, []).schema])))
        documented.check_gemini(fit(GEMINI, schema, []).schema or {})


_OLD_STYLE = {"definitions": {"a": {"items": [{}], "nullable": True}}, "allOf": [{"$ref": "#/definitions/a"}]}
SEEDS = {
    schemas: [lines(Schema.of(kind).json) for name, (kind, _) in EXAMPLES.items() if "many" not in name]
    + [lines(_OLD_STYLE)]
}
