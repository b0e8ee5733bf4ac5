"""Work on a Dask cluster."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from fairaudit.errors import FairauditError, InputError, opt

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 10
WORKER_SECONDS = 120


def is_dask(data: object) -> bool:
    return hasattr(data, "__dask_graph__") and hasattr(data, "npartitions")


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`. While it is open, joblib sends its work to the cluster."""
    try:
        import distributed
    except ImportError as error:
        raise InputError(
            f"{opt('scheduler')} needs Dask. Install fairaudit again with its dask extra, as in "
            "pip install '.[dask]' in its folder."
        ) from error
    import joblib

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, and give its address "
            f"to {opt('scheduler')}, as in tcp://127.0.0.1:8786."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise FairauditError(
                f"The scheduler at {address} has no workers. Start some with `dask worker {address}`."
            ) from error
        try:
            with joblib.parallel_config(backend="dask"), _watching(client, address):
                yield client
        except distributed.KilledWorker as error:
            raise FairauditError(
                "One task ended every worker that tried it. Give the workers more memory, and see their logs."
            ) from error


@contextmanager
def _watching(client: Any, address: str) -> Iterator[None]:
    """Dask waits for ever for a worker. Say when the last one is lost, and stop the work if none comes back."""
    done, gave_up = threading.Event(), threading.Event()

    def watch() -> None:
        lost_at = None
        while not done.wait(min(1, WORKER_SECONDS / 4)):
            if not gave_up.is_set() and client.nthreads():
                lost_at = None
            elif lost_at is None:
                lost_at = time.monotonic()
                logging.getLogger("fairaudit").warning("No worker is left. Waiting %d s for one.", WORKER_SECONDS)
            elif time.monotonic() - lost_at > WORKER_SECONDS:
                gave_up.set()
                client.cancel([Future(key, client) for key in list(client.futures)])

    from asyncio import CancelledError

    from distributed import Future

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except (Exception, CancelledError):
        if not gave_up.is_set():
            raise
    finally:
        done.set()
        watcher.join(1)
    if gave_up.is_set():
        raise FairauditError(f"The scheduler at {address} lost its last worker. See the workers' logs, and start more.")


def map_in_order(client: Any, function: Callable[[T], R], tasks: Sequence[T]) -> Iterator[R]:
    """Run each task on some worker. The scheduler runs a lost worker's tasks again, so each counts once."""
    futures = deque(client.map(function, tasks, pure=False))
    try:
        while futures:
            yield futures.popleft().result()
    finally:
        client.cancel(list(futures))
