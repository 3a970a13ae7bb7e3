"""Many rows. Run it again, and no finished row is paid for twice."""

from typing import Literal

import exarch

reviews = [{"text": "Arrived broken."}, {"text": "Best kettle I have owned."}, {"text": "It boils water."}]
run = exarch.connect().map(
    reviews, "Classify this review: {text}", schema=Literal["good", "bad", "neutral"], out="labels.jsonl"
)
for review, result in zip(reviews, run, strict=True):
    print(result.value, review["text"])
print(run.usage)
