"""Gemini's generateContent. Only camelCase is taken: Google takes snake_case too, but proxies drop it."""

import re

from tests.support.strict import schemas
from tests.support.strict.sdk_types import check_type, require

_DATA = {"text", "inlineData", "fileData", "functionCall", "functionResponse", "executableCode", "codeExecutionResult"}
_DATA |= {"toolCall", "toolResponse"}


def check(body, model, *, headers=None, host=None):
    version = int(match[1]) if (match := re.search(r"gemini-(\d+)", model)) else None
    misspelt = [
        name
        for each in (body, body.get("generationConfig", {}), *body.get("tools", ()))
        for name in each
        if "_" in name
    ]
    require(not misspelt, f"{misspelt}: the name is not in camelCase.")
    check_type(body, "gemini", open_depth=0 if version else 2)
    require(body["contents"], "GenerateContentRequest.contents: contents is not specified")
    _check_turns(body["contents"], signed=bool(version and version >= 3))
    config = body.get("generationConfig", {})
    declarations = [each for tool in body.get("tools", ()) for each in tool.get("functionDeclarations", ())]
    for declaration in declarations:
        require(not {"parameters", "parametersJsonSchema"} <= declaration.keys(), "Give one of the two schemas.")
        if schema := declaration.get("parametersJsonSchema"):
            schemas.check_root(schema)
            schemas.check_gemini(schema)
    if "responseJsonSchema" in config:
        require(
            config.get("responseMimeType") and "responseSchema" not in config, "responseJsonSchema needs a mime type."
        )
        schemas.check_gemini(config["responseJsonSchema"])
    if version and version < 3 and body.get("tools"):
        require(
            config.get("responseMimeType") != "application/json",
            "Tool use with a response mime type: 'application/json' is unsupported",
        )
    thinking = config.get("thinkingConfig", {})
    require(
        not {"thinkingBudget", "thinkingLevel"} <= thinking.keys(),
        "Set only one of thinking budget and thinking level.",
    )
    require(
        not (version and version < 3 and "thinkingLevel" in thinking), "Thinking level is not supported for this model."
    )


def _check_turns(contents, *, signed):
    calls, role, unsigned = [], None, False
    for at, content in enumerate(contents):
        parts = content.get("parts")
        require(parts, f"contents[{at}].parts: contents.parts must not be empty.")
        require(content.get("role", "user") in ("user", "model"), "Please use a valid role: user, model.")
        require(all(part.keys() & _DATA for part in parts), f"contents[{at}]: a part must have one initialized field.")
        require(any(part.get("text", True) for part in parts), f"contents[{at}] must have a text parameter.")
        answered = [part["functionResponse"]["name"] for part in parts if "functionResponse" in part]
        require(
            answered == [call["functionCall"]["name"] for call in calls],
            "Each function call needs its response, in the next turn.",
        )
        calls = [part for part in parts if "functionCall" in part]
        require(
            not calls or role == "user", "A function call turn must come right after a user or function response turn."
        )
        role = content.get("role", "user")
        # Signatures are checked from the user's last message on.
        unsigned = (unsigned and (role == "model" or bool(answered))) or bool(
            calls and not calls[0].get("thoughtSignature")
        )
    require(not calls, "Each function call needs its response, in the next turn.")
    require(not (signed and unsigned), "Function call is missing a thought_signature in functionCall parts.")
