"""What each row sends, as a digest by which its result is found again."""

from collections.abc import Iterator
from hashlib import blake2b

_SIZE = 16


class Keys:
    """In a fifth of the memory that a list of them would take."""

    def __init__(self) -> None:
        self.packed = bytearray()

    def add(self, sent: bytes | bytearray) -> None:
        self.packed += blake2b(sent, digest_size=_SIZE).digest()

    def __getitem__(self, index: int) -> str:
        return self.packed[index * _SIZE : (index + 1) * _SIZE].hex()

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self.packed) // _SIZE))
