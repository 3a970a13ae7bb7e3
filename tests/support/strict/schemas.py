"""Each vendor's documented rules for a JSON Schema. They are written apart from the code that has to keep them."""

import re

from tests.support.strict.sdk_types import require

_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_SHAPE = {"type", "properties", "required", "additionalProperties", "items", "enum", "const", "anyOf", "$ref", "$defs"}
_SHAPE |= {"definitions", "title", "description"}
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength"}
_GEMINI = _SHAPE - {"const", "definitions"} | {"$id", "$anchor", "format", "prefixItems", "oneOf", "propertyOrdering"}
_GEMINI |= {"minItems", "maxItems", "minimum", "maximum"}
_LOOKAROUND = re.compile(r"\(\?<?[=!]")


def _inside(node):
    single = [node.get(key) for key in ("items", "additionalProperties", "not")]
    listed = [each for key in ("anyOf", "oneOf", "allOf", "prefixItems") for each in node.get(key, ())]
    return [each for each in (*single, *listed, *node.get("properties", {}).values()) if isinstance(each, dict)]


def nodes(schema):
    yield schema
    for child in (*_inside(schema), *schema.get("$defs", {}).values(), *schema.get("definitions", {}).values()):
        yield from nodes(child) if isinstance(child, dict) else ()


def _resolved(root, node):
    if node["$ref"] == "#":
        return root
    match = re.fullmatch(r"#/(\$defs|definitions)/([^/]+)", node["$ref"])
    require(match and match[2] in root.get(match[1], ()), f"The reference {node['$ref']} is to no definition.")
    return root[match[1]][match[2]]


def _expanded(root, node=None, path=()):
    """Each node where it is used, with the nodes above it. A reference back to one of those ends the descent."""
    node = root if node is None else node
    yield node, path
    if not any(node is above for above in path):
        for child in [_resolved(root, node)] if "$ref" in node else _inside(node):
            yield from _expanded(root, child, (*path, node))


def _is(node, kind):
    return kind == node.get("type") or (isinstance(node.get("type"), list) and kind in node["type"])


def check_root(schema):
    require(schema.get("type") == "object", "The schema must be of type object.")
    require(
        not schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not"}, "No anyOf, oneOf or allOf at the top level."
    )


def _check_closed(node):
    require(node.keys() & {"type", "anyOf", "$ref"}, "An empty schema is not supported: it must have a 'type' key.")
    require(not _is(node, "array") or "items" in node, "An array schema is missing items.")
    if _is(node, "object"):
        require(node.get("additionalProperties") is False, "'additionalProperties' must be supplied and be false.")
        require(set(node.get("required", ())) <= set(node.get("properties", ())), "A required key is no property.")
    require(not any(isinstance(value, list | dict) for value in node.get("enum", ())), "An enum holds a complex value.")
    require(not _LOOKAROUND.search(node.get("pattern", "")), "Regex lookaround is not supported.")


def check_openai(schema, *, strict, fine_tuned=False):
    check_root(schema)
    require("properties" in schema, "The object schema is missing properties.")
    everything = list(nodes(schema))
    for node in everything:
        require(
            not _is(node, "array") or isinstance(node.get("items"), dict | bool), "An array schema is missing items."
        )
        require("\\p{" not in node.get("pattern", ""), f"{node.get('pattern')!r} is not a 'regex'.")
    if not strict:
        return
    allowed = _SHAPE if fine_tuned else _SHAPE | _BOUNDS | {"pattern", "format", "minItems", "maxItems"}
    for node in everything:
        _check_closed(node)
        require(node.keys() <= allowed, f"{sorted(node.keys() - allowed)} is not permitted.")
        require(node.get("format", "date") in _FORMATS, f"{node.get('format')!r} is not a valid format.")
        require("$ref" not in node or len(node) == 1, "$ref cannot have other keywords.")
        if _is(node, "object"):
            require(
                set(node.get("required", [None])) == set(node.get("properties", ())), "'required' must have every key."
            )
        literals = [*node.get("enum", ()), node.get("const"), *node.get("properties", ())]
        require(
            not any(re.search('["\n]', str(each)) for each in literals), "A string literal has a quote or a newline."
        )
    require(sum(len(node.get("enum", ())) for node in everything) <= 1000, "Expected at most 1000 enum values.")
    require(sum(len(node.get("properties", ())) for node in everything) <= 5000, "Expected at most 5000 properties.")
    depth = max(sum("properties" in above for above in path) for _, path in _expanded(schema))
    require(depth <= 10, f"{depth} levels of nesting exceeds the limit of 10.")


def check_anthropic(schemas):
    """All of a request's strict schemas."""
    allowed = _SHAPE | {"allOf", "default", "pattern", "format", "minItems"}
    used = []
    for schema in schemas:
        for node in nodes(schema):
            _check_closed(node)
            require(node.keys() <= allowed, f"The property {sorted(node.keys() - allowed)} is not supported.")
            require(
                node.get("format", "uri") in _FORMATS | {"uri"}, f"The format {node.get('format')!r} is not supported."
            )
            require(node.get("minItems", 0) <= 1, "'minItems' values other than 0 or 1 are not supported.")
            require(not re.search(r"\\[1-9bB]", node.get("pattern", "")), "The pattern is not supported.")
            require("enum" not in node or not isinstance(node.get("type"), list), "An enum does not match its type.")
        for node, path in _expanded(schema):
            require(not any(node is above for above in path), "Circular reference detected.")
            used.append(node)
    unions = sum("anyOf" in node or isinstance(node.get("type"), list) for node in used)
    require(unions <= 16, f"Schemas contains too many parameters with union types ({unions}); the limit is 16.")
    optional = sum(len(set(node.get("properties", ())) - set(node.get("required", ()))) for node in used)
    require(optional <= 24, f"Schemas contains too many optional parameters ({optional}); the limit is 24.")


def check_gemini(schema):
    """Gemini ignores a keyword that it lacks. Here that is refused, since the model would never hear of it."""
    for node in nodes(schema):
        require(node.keys() <= _GEMINI, f"{sorted(node.keys() - _GEMINI)} is not supported.")
        require("$ref" not in node or all(key.startswith("$") for key in node), "$ref cannot have other properties.")
        require(
            all(type(value) in (str, int, float) for value in node.get("enum", ())),
            "An enum takes strings and numbers.",
        )
        require(
            set(node.get("required", ())) <= set(node.get("properties", ())), "It requires an unspecified property."
        )
    for node, path in _expanded(schema):
        if loop := next((path[at:] for at, above in enumerate(path) if above is node), ()):
            steps = zip(loop, (*loop[1:], node), strict=True)
            require(any(_is_optional(*step) for step in steps), "A ref loop of required fields was found.")


def _is_optional(node, child):
    return any(
        field is child and name not in node.get("required", ()) for name, field in node.get("properties", {}).items()
    )
