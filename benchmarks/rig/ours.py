"""exarch, through each of its interfaces, on a built-in service so that holds and pricing are on."""

import exarch
from benchmarks.rig.peers import ChatShaped, Client, Heard
from exarch import api

STEPS = 1000


def _share_bureau(site):
    """Have the top-level functions use the loopback server."""
    api.stand_ins[:] = [exarch.Bureau.open(services=site.services)]


def _heard(reply):
    assert reply.usage.cost, "the reply was not priced"
    return Heard(reply.text, reply.reasoning, [(call.id, call.name, call.arguments) for call in reply.tool_calls])


class Exarch(Client):
    def __init__(self, site, wire):
        super().__init__(site, wire)
        _share_bureau(site)
        self._provider = exarch.connect(self.model, account=self.account)

    def reply(self, messages, tools=()):
        deltas = []
        return _heard(self._provider.complete(exarch.Request(messages, tools=tools), deltas.append))

    def ask(self, prompt):
        return _heard(self._provider.ask(prompt))

    ask_unstreamed = ask

    def top_level_ask(self, prompt):
        return _heard(exarch.ask(prompt, model=self.model))

    def ask_about(self, prompt, image):
        return _heard(self._provider.ask(prompt, image))

    def stream(self, prompt):
        with self._provider.stream(prompt) as stream:
            return Heard("".join(stream))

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
