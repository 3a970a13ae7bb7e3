"""exarch, through each of its interfaces, on a built-in service so that holds and pricing are on."""

import exarch
from benchmarks.rig.peers import ChatShaped, Client, Heard
from exarch.bureau import stand_ins

STEPS = 1000


def _share_bureau(site):
    """Have the top-level functions use the loopback server."""
    stand_ins[:] = [exarch.Bureau.open(services=site.services)]


def _heard(reply):
    assert reply.usage.cost, "the reply was not priced"
    return Heard(reply.text, reply.reasoning, [(call.id, call.name, call.arguments) for call in reply.tool_calls])


class Exarch(Client):
    def __init__(self, site, wire):
        super().__init__(site, wire)
        _share_bureau(site)
        self._provider = exarch.connect(self.model, account=self.account)
        self._with_fallback = exarch.connect(self.model, account=self.account, fallback=[self._provider])
        self._with_cache = exarch.connect(self.model, account=self.account, cache=True)

    def reply(self, messages, tools=()):
        deltas = []
        return _heard(self._provider.complete(exarch.Request(messages, tools=tools), deltas.append))

    def ask(self, prompt):
        return _heard(self._provider.ask(prompt))

    ask_unstreamed = ask_traced = ask

    def ask_with_fallback(self, prompt):
        return _heard(self._with_fallback.ask(prompt))

    def ask_with_cache(self, prompt):
        return _heard(self._with_cache.ask(prompt))

    def repeat_with_cache(self, _):
        return Heard(self._with_cache.ask("Why is the sky blue?").text)

    def top_level_ask(self, prompt):
        return _heard(exarch.ask(prompt, model=self.model))

    def ask_about(self, prompt, image):
        return _heard(self._provider.ask(prompt, image))

    def stream(self, prompt):
        with self._provider.stream(prompt) as stream:
            return Heard("".join(stream))

    stream_traced = stream

    def submit(self, prompt):
        deltas = []
        return _heard(self._provider.submit(exarch.Request([self.user(prompt)]), deltas.append).result())

    def map(self, prompts):
        return [Heard(row.text) for row in self._provider.map(prompts, progress=False)]

    def chat(self, messages, functions, described, record):
        chat = self._provider.chat(tools=functions, transcript=messages, record=record, max_steps=STEPS)
        return lambda prompt: _heard(chat.ask(prompt))


class DropIn(ChatShaped):
    def __init__(self, site, wire):
        super().__init__(site, wire)
        _share_bureau(site)
        self.create = lambda **options: exarch.completion(model=f"{self.account}/{self.model}", **options)
