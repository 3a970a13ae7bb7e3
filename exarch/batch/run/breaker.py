"""Telling one bad row from a fault that would fail every row."""

from exarch.errors import (
    ApiError,
    ConfigError,
    ContextOverflowError,
    ExarchError,
    InputError,
    RefusedError,
    TransientError,
)

LONGEST_STREAK = 50
_LONGEST_BLOCKED = 3


class Breaker:
    """Its caller holds a lock."""

    def __init__(self, *, has_worked: bool) -> None:
        self._has_worked = has_worked
        self._streak = self._blocked = 0

    def trips(self, error: ExarchError | None, *, failed_before: bool) -> bool:
        """Rows that failed in an earlier run make no streak, or they would stop every later run at the same place."""
        if error is None:
            self._has_worked, self._streak, self._blocked = True, 0, 0
            return False
        if isinstance(error, InputError | ContextOverflowError):
            return False
        if isinstance(error, ConfigError) or (isinstance(error, RefusedError) and error.limit == "allowance"):
            return True
        if isinstance(error, ApiError) and error.blocker:
            # A firewall answers 403, or with a page, to the text of a single row.
            self._blocked += 1
            return self._blocked >= _LONGEST_BLOCKED or not (error.status == 403 or error.blocker == "address")
        if not failed_before and (isinstance(error, TransientError | RefusedError) or not self._has_worked):
            self._streak += 1
        return self._streak >= LONGEST_STREAK
