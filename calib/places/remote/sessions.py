"""Keeps the sessions to one host few."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, Semaphore


class Sessions:
    """sshd allows ten sessions on a shared connection, and as many logins at once, by default."""

    MOST, SHORT_WAIT_S = 6, 2

    def __init__(self) -> None:
        self._lock = Lock()
        self._free: defaultdict[str, Semaphore] = defaultdict(lambda: Semaphore(self.MOST))
        self._wanted: Counter[str] = Counter()

    def patience(self, host: str, wait_s: float) -> int:
        """Whole seconds. The last free session is not held for long."""
        return math.ceil(
            min(wait_s, self.SHORT_WAIT_S) if host and self._wanted[host] >= self.MOST - 1 else wait_s
        )

    @contextmanager
    def one(self, host: str) -> Iterator[None]:
        with self._lock:
            self._wanted[host] += 1
            free = self._free[host] if host else Semaphore()
        try:
            with free:
                yield
        finally:
            with self._lock:
                self._wanted[host] -= 1


SESSIONS = Sessions()
