"""The worker pool: `-j` slots for running tools, shared by all the files of a run."""

import mmap
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, suppress
from functools import partial
from multiprocessing import connection
from multiprocessing.process import BaseProcess
from typing import TypeVar

from utc.system import interrupts, process

_Work = TypeVar("_Work")
_Result = TypeVar("_Result")


def core_count() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1


class Pool:
    """Files get a process each, and a file with many RUN lines gets the slots that others leave."""

    def __init__(self, jobs: int = 0) -> None:
        self.jobs = jobs or core_count()
        self.slots: AbstractContextManager[object] = threading.Semaphore(self.jobs)
        self._has_queue = mmap.mmap(-1, 1)
        """One byte that the workers share: whether any file is yet to start."""
        self._is_long_job = True

    def map(self, work: Callable[[_Work], _Result], items: Sequence[_Work]) -> list[_Result]:
        """For work that waits for tools. The failure of the earliest item is raised."""
        results: list[_Result] = []
        for done, item in enumerate(items):
            # While files queue, they keep the cores busy, and threads would only cost.
            may_spread = self._is_long_job or not self._has_queue[0]
            if may_spread and min(self.jobs, len(items) - done) > 1:
                return results + self._in_threads(work, items[done:])
            results.append(work(item))
        return results

    def _in_threads(
        self, work: Callable[[_Work], _Result], items: Sequence[_Work]
    ) -> list[_Result]:
        futures: list[Future[_Result]] = []
        threads = ThreadPoolExecutor(self.jobs, initializer=interrupts.accept)
        try:
            with interrupts.held():
                futures += (threads.submit(work, item) for item in items)
            for future in futures:
                while not future.done():
                    wait([future], interrupts.LONGEST_WAIT)
                future.result()
            return [future.result() for future in futures]
        except KeyboardInterrupt:
            threads.shutdown(wait=False, cancel_futures=True)
            while wait([future for future in futures if not future.cancelled()], 0.01).not_done:
                process.kill_all()
            raise
        finally:
            threads.shutdown(cancel_futures=True)

    def each_file(
        self,
        work: Callable[[_Work], _Result],
        items: Sequence[_Work],
        if_killed: Callable[[_Work], _Result],
    ) -> Iterator[_Result]:
        """For work that computes. Give the longest first; results come as they are ready."""
        if min(self.jobs, len(items)) < 2:
            yield from map(work, items)
            return
        context = multiprocessing.get_context("fork")
        self.slots = slots = context.Semaphore(self.jobs)
        pending = list(range(len(items)))[::-1]
        workers: dict[connection.Connection, BaseProcess] = {}
        busy: dict[connection.Connection, int] = {}

        def work_at(index: int) -> _Result:
            self._is_long_job = index < self.jobs  # One command of these may outlast the queue.
            return work(items[index])

        def start_worker() -> connection.Connection:
            ours, theirs = context.Pipe()
            serve = partial(_serve, theirs, [ours, *workers], work_at)
            worker = context.Process(target=serve)
            # Until the worker has its own handlers, and is known here, signals must wait.
            with interrupts.held(), theirs:
                worker.start()
                workers[ours] = worker
            return ours

        def assign(pipe: connection.Connection) -> None:
            if pending:
                busy[pipe] = pending.pop()
                self._has_queue[0] = bool(pending)
                pipe.send(busy[pipe])

        try:
            for _ in range(min(self.jobs, len(items))):
                assign(start_worker())
            while busy:
                ready = connection.wait(busy, interrupts.LONGEST_WAIT)
                for pipe in [pipe for pipe in busy if pipe in ready]:
                    item = items[busy.pop(pipe)]
                    try:
                        result = pipe.recv()
                    except (EOFError, OSError):
                        slots.release()  # It may have died holding one.
                        result, pipe = if_killed(item), start_worker()
                    assign(pipe)
                    yield result
        finally:
            for pipe, worker in workers.items():
                if pipe in busy:
                    worker.terminate()
                pipe.close()
            for pipe, worker in workers.items():
                worker.join(interrupts.LONGEST_WAIT)
                # Python drops an interrupt that is raised in a finalizer, so once may not do.
                while pipe in busy and worker.is_alive():
                    worker.terminate()
                    worker.join(interrupts.LONGEST_WAIT)
                worker.join()


def _serve(
    pipe: connection.Connection,
    inherited: list[connection.Connection],
    work: Callable[[int], object],
) -> None:
    def stop_once(number: int, frame: object) -> None:
        signal.signal(signal.SIGTERM, lambda number, frame: process.kill_all())
        raise KeyboardInterrupt

    # The parent alone hears the terminal and passes it on, so that cleaning up is not interrupted.
    for number in interrupts.STOP_SIGNALS:
        signal.signal(number, lambda number, frame: None)
    signal.signal(signal.SIGTERM, stop_once)
    # With the parent's ends closed here, its death reads as the end of the work.
    for end in inherited:
        end.close()
    with suppress(EOFError, OSError, KeyboardInterrupt), interrupts.deferrable():
        interrupts.accept()
        while True:
            pipe.send(work(pipe.recv()))
