"""Failures are typed, and carry the service's facts."""

import exarch

provider = exarch.connect(timeouts=exarch.Timeouts(deadline=60))
try:
    print(provider.ask("Name three rivers."))
except exarch.RefusedError as error:
    print(f"The {error.limit} limit holds until {error.resets_at}.")
except exarch.ContextOverflowError as error:
    print(f"{error.sent} tokens were sent, and {error.limit} fit.")
except exarch.TruncatedError as error:
    print(f"Only this came: {error.reply.text}")
