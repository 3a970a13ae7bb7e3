"""The old form of `Transport.recording`."""

from exarch.transport.default import DEFAULT_TRANSPORT


def interceptor() -> object | None:
    return DEFAULT_TRANSPORT.recording
