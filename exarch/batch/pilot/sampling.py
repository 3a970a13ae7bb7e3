"""The rows that a pilot sends."""

import heapq
import random
from collections.abc import Sequence


def choose(skipped: Sequence[int], samples: int, count: int, seed: int) -> list[int]:
    """The indexes of `count` random rows. Under one seed, a larger sample holds every smaller one."""
    draw = random.Random(seed).random
    ranked = ((draw(), first) for first in range(0, len(skipped), samples))
    firsts = heapq.nsmallest(count, (pair for pair in ranked if not skipped[pair[1]]))
    return sorted(first + sample for _, first in firsts for sample in range(samples))
