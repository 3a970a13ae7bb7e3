"""Chat Completions streams a call in fragments. Servers omit, repeat and vary their indexes and ids."""

from dataclasses import dataclass, field
from typing import Any

from exarch._util import jsonio

Json = dict[str, Any]


@dataclass
class Call:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Json = field(default_factory=dict)
    """Gemini's signature, on its compatible endpoint."""
    after: Call | None = None
    """The call that had this one's index before it."""

    def is_followed_by(self, call_id: str | None, name: str | None, arguments: str) -> bool:
        """Whether a fragment at this call's index begins another."""
        if arguments.lstrip()[:1] not in ("{", "") and name in (None, "", self.name):
            return False
        if call_id and self.id and call_id != self.id:
            return bool(name or (self._is_whole() and not arguments))
        if not (name and self.name):
            return False
        if name != self.name:
            return bool(self.arguments or not self.id)  # or else it is the rest of the name
        if not self._is_whole() or (call_id and self.arguments == ["{}"]):
            return False
        return bool(call_id or not self.id or (arguments and not _same_json(arguments, self.joined())))

    def is_an_echo(self) -> bool:
        """Whether it only says again what the call before it said."""
        if not (self.after and self.id and (self.id, self.name) == (self.after.id, self.after.name)):
            return False
        return not self.joined().strip() or _same_json(self.joined(), self.after.joined())

    def _is_whole(self) -> bool:
        closed = bool(self.arguments) and self.arguments[-1].rstrip().endswith("}")
        return closed and isinstance(jsonio.decode_or_text(self.joined()), dict)

    def joined(self) -> str:
        """The arguments. Some servers begin with `{}`, send all of them so far each time, or end by repeating them."""
        pieces = self.arguments[1:] if self.arguments[1:] and self.arguments[0] == "{}" else self.arguments
        whole = "".join(pieces)
        if len(pieces) < 2 or not (last := pieces[-1]).startswith("{") or jsonio.decode_or_text(whole) is not whole:
            return whole
        return last if all(map(last.startswith, pieces)) or _same_json(last, "".join(pieces[:-1])) else whole


class CallFragments:
    def __init__(self) -> None:
        self.received = 0
        self._calls: list[Call] = []
        self._at_index: dict[object, Call] = {}
        self._with_id: dict[str, Call] = {}

    def add(self, fragment: Json) -> bool:
        """False for a blank one, with which some servers pad their text."""
        index, call_id, function = fragment.get("index"), fragment.get("id"), fragment.get("function") or {}
        name, arguments = function.get("name"), function.get("arguments") or ""
        if not (arguments or name or call_id or "extra_content" in fragment):
            return False
        if type(arguments) is not str:
            arguments = jsonio.encode(arguments).decode()
        call = self._at_index.get(index)
        if call is None and self._calls and not (call_id or name):
            call = self._calls[-1]
        if call_id and not name and not (call and call.id == call_id):
            call = self._with_id.get(call_id, call)
        if call is None or ((call_id or name) and call.is_followed_by(call_id, name, arguments)):
            call = self._at_index[index] = Call(after=call)
            self._calls.append(call)
        if call_id and not call.id:
            call.id, self._with_id[call_id] = call_id, call
        if name and name != call.name:
            call.name += name
        self.received += bool(name or arguments)
        if arguments:
            call.arguments.append(arguments)
        if "extra_content" in fragment:
            call.extra["extra_content"] = fragment["extra_content"]
        return True

    def calls(self) -> list[Call]:
        calls: list[Call] = []
        for call in self._calls:
            if not call.is_an_echo():
                calls.append(call)
            elif call.after:
                call.after.extra |= call.extra
        return calls


def _same_json(one: str, other: str) -> bool:
    return bool(jsonio.decode_or_text(one) == jsonio.decode_or_text(other))
