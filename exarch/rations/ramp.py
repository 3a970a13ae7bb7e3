"""Letting requests in gradually: at the very start, and after a hold."""

from dataclasses import dataclass

# The seconds in which the requests that may be unanswered double, in case answers are slow.
FIRST_DOUBLING, DOUBLING = 0.1, 0.5
_DOUBLINGS = 8
RAMP_SECONDS = DOUBLING * _DOUBLINGS


@dataclass(slots=True)
class Ramp:
    heard: bool = False
    """Some request has been accepted."""
    first_sent: float = 0
    hold_ended: float = 0
    accepted: int = 0
    """Since that hold ended."""

    def allows_at_start(self, unanswered: int, now: float) -> bool:
        """The first answer may say that there is room for only a few, or for none."""
        self.first_sent = self.first_sent or now
        return _allows(unanswered, 0, (now - self.first_sent) / FIRST_DOUBLING)

    def allows_after_hold(self, unanswered: int, ended: float, now: float) -> bool:
        """One request goes first, and each that is accepted lets another follow."""
        if ended != self.hold_ended:
            self.hold_ended, self.accepted = ended, 0
        return _allows(unanswered, self.accepted, (now - ended) / DOUBLING)

    def accept(self, sent_at: float) -> None:
        self.heard = True
        if 0 < self.hold_ended <= sent_at:
            self.accepted += 1

    def merge(self, theirs: Ramp) -> None:
        self.heard, self.first_sent = self.heard or theirs.heard, theirs.first_sent or self.first_sent
        self.hold_ended, self.accepted = max((self.hold_ended, self.accepted), (theirs.hold_ended, theirs.accepted))


def _allows(unanswered: int, accepted: int, doublings: float) -> bool:
    return not 0 <= doublings < _DOUBLINGS or unanswered < accepted + 2 ** int(doublings)
