"""Functions that the model may call."""

import datetime

import exarch


def days_between(start: datetime.date, end: datetime.date) -> int:
    """Count the days from one date to another."""
    return (end - start).days


print(exarch.ask("How many days are there from 1969-07-20 to 2000-01-01?", tools=[days_between]))
