"""Spread fits over joblib's workers, local or on a cluster, and survive a learner that takes one down."""

import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import LokyBackend, get_active_backend

from fairaudit.extensions import explain
from fairaudit.study.candidates import Candidate, FitFailure
from fairaudit.study.fitting import Fit, Task, run_task
from fairaudit.study.rows import Mask, Rows
from fairaudit.study.workers import follow

Progress = Callable[[int, int], None]
Outcomes = dict[Candidate, list[Fit | FitFailure]]

#: Threshold learners fit a table of up to this many cells in less time than a worker takes to start.
_SMALL = 200_000


class Scheduler:
    """Runs the fits of one study, and reports how many of the ``expected`` are done."""

    def __init__(
        self, rows: Rows, candidates: Sequence[Candidate], jobs: int | None, progress: Progress | None, expected: int
    ) -> None:
        self.rows, self._progress = rows, progress
        self._done, self._expected = 0, expected
        backend, configured = get_active_backend()
        self._local = isinstance(backend, LokyBackend)
        small = rows.X.size <= _SMALL and all(candidate.quick for candidate in candidates)
        self._jobs = effective_n_jobs(jobs or configured or (1 if small and self._local else -1))

    def fit(self, candidates: Sequence[Candidate], trains: Sequence[Mask], keep: bool = False) -> Outcomes:
        """Each candidate's outcome on each set of training rows."""
        sharing = defaultdict(list)
        for candidate in candidates:
            sharing[candidate.shares].append(candidate)
        longest_first = sorted(sharing.values(), key=lambda some: (some[0].quick, -len(some)))
        tasks = [Task(some, self.rows, train, keep) for some in longest_first for train in trains]
        self._expected = max(self._expected, self._done + len(candidates) * len(trains))
        self._advance(0)
        results: dict[int, list[Fit | FitFailure]] = {}
        if self._run(dict(enumerate(tasks)), results):
            self._run_apart(tasks, results)
        outcomes: Outcomes = {candidate: [] for candidate in candidates}
        for number, task in enumerate(tasks):
            for candidate, outcome in zip(task.candidates, results[number], strict=True):
                outcomes[candidate].append(outcome)
        return outcomes

    def finish(self) -> None:
        self._advance(self._expected - self._done)

    def _run(self, tasks: dict[int, Task], results: dict[int, list[Fit | FitFailure]]) -> Exception | None:
        """Fill in ``results``. A task catches its learner's errors, so one that is returned is a lost worker's."""
        options = {"initializer": follow, "initargs": (os.getpid(),)} if self._local else {}
        parallel = Parallel(self._jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None, **options)
        # The rows travel inside the task. As an argument of their own, Dask would store them on one worker,
        # and lose them with it.
        calls = (delayed(_numbered)(number, task, self._jobs == 1) for number, task in tasks.items())
        with warnings.catch_warnings(), closing(parallel(calls)) as finished:
            warnings.filterwarnings("ignore", ".*adjusting the input task iterator")  # on Ctrl-C
            while True:
                try:
                    number, outcomes = next(finished)
                except StopIteration:
                    return None
                except Exception as error:
                    if self._jobs == 1:
                        raise
                    return error
                results[number] = outcomes
                self._advance(len(outcomes))

    def _run_apart(self, tasks: Sequence[Task], results: dict[int, list[Fit | FitFailure]]) -> None:
        """Run what is left one learner at a time, to find out which of them ends its worker."""
        left: dict[str, dict[int, Task]] = defaultdict(dict)
        for number, task in enumerate(tasks):
            if number not in results:
                left[task.candidates[0].learner][number] = task
        for some in left.values():
            if error := self._run(some, results):
                cause = explain(error).split(". ")[0].rstrip(".")
                reason = f"Its worker was lost, or the model could not be sent to or from one ({cause})."
                for number in some.keys() - results.keys():
                    results[number] = some[number].all_fail(some[number].candidates[0].failure("failed", reason))
                    self._advance(len(results[number]))

    def _advance(self, fits: int) -> None:
        self._done += fits
        if self._progress:
            self._progress(self._done, self._expected)


def _numbered(number: int, task: Task, alone: bool) -> tuple[int, list[Fit | FitFailure]]:
    return number, run_task(task, alone)
