"""Update many files on all cores."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from checkgen.problems import Message, Problem
from utc.commands.request import FileResult, Request, Target
from utc.commands.update.one_file import update_file
from utc.runner.project import Projects
from utc.system.files import clear_folder, make_scratch_folder

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def update_files(targets: Sequence[Target], request: Request) -> Iterator[FileResult]:
    """The result of each target, in the order in which they finish.

    Each worker process takes one file at a time. They share `-j` slots for running tools, so a
    file with many RUN lines gets the cores that the others leave.
    """
    jobs, projects = request.job_count, Projects(request)
    if jobs > 1 and len(targets) > 1:
        # Here, a lit configuration is loaded once, and can clean up after itself at exit.
        with suppress(Problem):
            projects.for_test(targets[0].path)
        yield from _in_workers(sorted(targets, key=_size), request, projects)
        return
    slots = threading.Semaphore(jobs)
    for target in targets:
        yield update_file(target, request, projects, slots)


def _size(target: Target) -> int:
    with suppress(OSError):
        return len(target.text) if target.text else os.stat(target.path).st_size
    return 0


def _in_workers(
    pending: list[Target], request: Request, projects: Projects
) -> Iterator[FileResult]:
    """Hand out `pending` from its end, which holds the largest files."""
    import multiprocessing
    from multiprocessing.connection import wait

    context = multiprocessing.get_context("fork")
    slots = context.Semaphore(request.job_count)
    scratch = make_scratch_folder()
    workers: dict[Connection, BaseProcess] = {}
    busy: dict[Connection, Target] = {}

    def start_worker() -> "Connection":
        ours, theirs = context.Pipe()
        # One folder for all its files: making and removing one costs as much as parsing a test.
        os.mkdir(own := os.path.join(scratch, str(len(workers))))
        work = partial(update_file, request=request, projects=projects, slots=slots, scratch=own)
        worker = context.Process(target=_serve, args=(theirs, [ours, *workers], work))
        # Until the worker has its own handlers, and is known here, signals must wait.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        try:
            worker.start()
            theirs.close()
            workers[ours] = worker
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return ours

    def assign(connection: "Connection") -> None:
        if pending:
            busy[connection] = pending.pop()
            connection.send(busy[connection])

    try:
        for _ in range(min(request.job_count, len(pending))):
            assign(start_worker())
        while busy:
            ready = wait(busy)
            for connection in [each for each in busy if each in ready]:
                target = busy.pop(connection)
                try:
                    result = connection.recv()
                except (EOFError, OSError):
                    cause = "the process that was updating this file was killed"
                    result = FileResult(target.path, "failed", (Message("error", cause),))
                    slots.release()  # It may have died holding one.
                    connection = start_worker()
                assign(connection)
                yield result
    finally:
        for connection, worker in workers.items():
            if connection in busy:
                worker.terminate()
            connection.close()
        for worker in workers.values():
            worker.join()
        clear_folder(scratch)
        os.rmdir(scratch)


def _serve(
    connection: "Connection",
    inherited: "list[Connection]",
    work: Callable[[Target], FileResult],
) -> None:
    def stop_once(number: int, frame: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise KeyboardInterrupt

    # The parent alone hears Ctrl-C and passes it on, so that cleaning up is not interrupted.
    signal.signal(signal.SIGINT, lambda number, frame: None)
    signal.signal(signal.SIGTERM, stop_once)
    # With the parent's ends closed here, its death reads as the end of the work.
    for each in inherited:
        each.close()
    with suppress(EOFError, OSError, KeyboardInterrupt):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
        while True:
            connection.send(work(connection.recv()))
