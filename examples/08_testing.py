"""Testing your own code, with no model at all."""

import exarch
from exarch.testing import scripted, stall, using


def headline(article: str) -> str:
    try:
        return exarch.ask("Write a headline for this:", article).text
    except exarch.TruncatedError:
        return "Untitled"


with using(scripted("Dog Bites Man", stall("Man Bi"))):
    assert headline("A dog bit a man.") == "Dog Bites Man"
    assert headline("A man bit a dog.") == "Untitled"
print("Both paths work.")
