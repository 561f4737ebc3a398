"""What every long computation shares: progress, cancel, a log and a pool of threads."""

from __future__ import annotations

import copy
import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Callable, NamedTuple, TypeVar

from .errors import Cancelled

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread holds a tile, so the default is capped to bound memory on large machines.
MOST_DEFAULT_THREADS = 8


class Message(NamedTuple):
    text: str
    warning: bool


class Job:
    """One run. Only `check` may be called from worker threads."""

    def __init__(
        self,
        threads: int = 0,
        on_progress: Callable[[float], None] = lambda fraction: None,
        on_message: Callable[[Message], None] = lambda message: None,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        self.threads = threads or min(os.cpu_count() or 1, MOST_DEFAULT_THREADS)
        self.messages: list[Message] = []
        self._on_progress = on_progress
        self._on_message = on_message
        self._cancelled = cancelled
        self._span = (0.0, 1.0)
        self._prefix = ""

    def part(self, start: float, end: float) -> Job:
        """The same job, with its progress confined to a stretch of this one's."""
        part = copy.copy(self)
        part._span = (self._overall(start), self._overall(end))
        return part

    def about(self, subject: str) -> Job:
        """The same job, with each message opening on what it concerns."""
        part = copy.copy(self)
        part._prefix = f"{subject}: "
        return part

    def within_worker(self) -> Job:
        """A silent, single-threaded job that still notices a cancel."""
        return Job(threads=1, cancelled=self._cancelled)

    def check(self) -> None:
        if self._cancelled():
            raise Cancelled

    def advance(self, fraction: float) -> None:
        self.check()
        self._on_progress(self._overall(fraction))

    def note(self, text: str) -> None:
        self._say(Message(self._prefix + text, warning=False))

    def warn(self, text: str) -> None:
        self._say(Message(self._prefix + text, warning=True))

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Yield the results in order, with few enough under way to keep memory bounded."""
        pool = ThreadPoolExecutor(self.threads)
        waiting: deque[Future[Result]] = deque()
        # Tiles of land and of sea differ greatly, so a thread needs several to go on with.
        submitted, ahead = 0, self.threads + max(self.threads, 6)
        try:
            for done in range(len(items)):
                while submitted < min(len(items), done + ahead):
                    waiting.append(pool.submit(function, items[submitted]))
                    submitted += 1
                result = waiting.popleft().result()
                self.advance((done + 1) / len(items))
                yield result
        finally:
            pool.shutdown(cancel_futures=True)

    def _overall(self, fraction: float) -> float:
        return self._span[0] + fraction * (self._span[1] - self._span[0])

    def _say(self, message: Message) -> None:
        if message not in self.messages:
            self.messages.append(message)
            self._on_message(message)


_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS from starting threads under ours, where threadpoolctl is installed.

    The limit is process-wide, so overlapping runs share it and the last one lifts it.
    """
    global _blas_users
    with _blas_lock:
        _blas_users += 1
        if _blas_users == 1:
            with suppress(ImportError):
                from threadpoolctl import threadpool_limits

                _blas_limit.enter_context(threadpool_limits(1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()
