"""What the clouds' stand-ins share."""

from dataclasses import replace

from tests.support.vendor import Answer, Vendor
from tests.support.wires import Turn


class StandIn(Vendor):
    """A request that the cloud would refuse is answered as the cloud does, and uses up no reply."""

    def __init__(self):
        super().__init__()
        self.strict = False  # each has checks of its own
        self.refused = []

    def refusal(self, request):
        raise NotImplementedError

    def chunks(self, request, turn):
        raise NotImplementedError

    def page(self, request):
        raise NotImplementedError

    def reply_to(self, request):
        if refusal := self.refusal(request):
            self.refused.append(request)
            return refusal
        if request.method == "GET":
            self.gets.append(request)
            return self.page(request)
        answer = super().reply_to(request)
        answer = answer(request) if callable(answer) else answer
        answer = Turn(answer) if isinstance(answer, str) else answer
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        if not isinstance(turn := answer.body, Turn):
            return answer
        chunks = self.chunks(request, turn)
        if answer.cut_after_text:
            last = turn.text.split()[-1].encode()
            chunks = chunks[: next(at for at, chunk in enumerate(chunks) if last in chunk) + 1]
        return replace(answer, body=chunks)
