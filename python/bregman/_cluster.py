"""Carrying the parts of a loop to Dask's workers and back, in order."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from itertools import count
from typing import Any

import dask
import distributed

from bregman import _native
from bregman._inputs import Source
from bregman.errors import Error

# A batch grows until it takes this long, or its results are this large.
BATCH_SECONDS = 1.0
BATCH_BYTES = 32 << 20
# The batches that each worker has in hand. Their results wait in its memory.
BATCHES_EACH = 3
POLL_SECONDS = 0.005

Parts = list[bytes | str]
_starting = threading.Lock()


class Work:
    """A job as a worker holds it. Its first batch there reads and prepares the data."""

    def __init__(
        self, job: str, sources: dict[str, Source], options: list[tuple[str, str]]
    ) -> None:
        self.job, self.sources, self.version = job, sources, _native.VERSION
        self.options = [
            pair for pair in options if pair[0] not in ("threads", "max_memory")
        ]
        self.servers: dict[str, _native.Server] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "servers": {}}

    def parts(self, task: str, start: int, end: int) -> tuple[float, Parts]:
        """Some parts of a loop, and the seconds that they took."""
        if self.version != _native.VERSION:
            raise Error(f"a worker has bregman {_native.VERSION}, not {self.version}")
        with _starting:
            if task not in self.servers:
                threads = ("threads", str(distributed.get_worker().state.nthreads))
                inputs = {name: own.native() for name, own in self.sources.items()}
                call = _native.Call(self.job, inputs, [*self.options, threads], None)
                self.servers[task] = _native.Server(call, task)
        began = time.perf_counter()
        parts = self.servers[task].parts(start, end)
        return time.perf_counter() - began, parts


def hold(work: Work) -> Work:
    """As the result of a task, the data outlive the loss of any worker."""
    return work


class Spread:
    """What the extension calls at each loop that other processes may compute."""

    def __init__(
        self,
        client: Any,
        job: str,
        sources: dict[str, Source],
        options: list[tuple[str, str]],
    ) -> None:
        self.client, self.job, self.sources, self.options = (
            client,
            job,
            sources,
            options,
        )
        self.work: Any = None

    @property
    def was_used(self) -> bool:
        """Whether the job had such a loop."""
        return self.work is not None

    def send(self) -> None:
        """Send the data, once."""
        sources = {name: own.detached() for name, own in self.sources.items()}
        work = Work(self.job, sources, self.options)
        with dask.config.set(
            {"distributed.admin.large-graph-warning-threshold": "1TB"}
        ):
            self.work = self.client.submit(hold, work, pure=False)

    def __call__(self, task: str, total: int) -> Iterator[Parts]:
        """Yield the batches in order, and empty lists while waiting."""
        if not self.was_used:
            self.send()
        pending: deque[Any] = deque()
        sent, worthwhile, turns = 0, 1, count()
        try:
            while sent < total or pending:
                threads = self.client.nthreads() or {None: 1}
                workers = list(threads)
                while sent < total and len(pending) < BATCHES_EACH * len(workers):
                    worker = workers[next(turns) % len(workers)]
                    share = (total - sent) // (BATCHES_EACH * len(workers))
                    end = min(
                        total, sent + max(threads[worker], min(worthwhile, share))
                    )
                    # Left to itself, Dask would queue every batch where the data first lie.
                    place = (
                        {"workers": [worker], "allow_other_workers": True}
                        if worker
                        else {}
                    )
                    batch = Work.parts, self.work, task, sent, end
                    pending.append(self.client.submit(*batch, pure=False, **place))
                    sent = end
                while not pending[0].done():
                    time.sleep(POLL_SECONDS)
                    yield []
                seconds, parts = pending.popleft().result()
                room = min(
                    BATCH_SECONDS / max(seconds, 1e-6),
                    BATCH_BYTES / max(1, sum(map(len, parts))),
                )
                worthwhile = int(len(parts) * room)
                yield parts
        finally:
            self.client.cancel(list(pending))
