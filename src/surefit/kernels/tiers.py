"""Deciding whether a job runs on NumPy, which starts at once, or compiled, which runs faster."""

_LARGE = 400_000
_LARGE_FOR_ONE_JOB = 30_000_000
_ONE_PASS_FOR_ONE_JOB = 300_000_000
_FIRST_JOBS = 2

_threshold = _LARGE
_jobs = 0


def count_job() -> None:
    """Note one call by the user. A program that keeps calling earns the compiler's start-up."""
    global _jobs
    _jobs += 1


def job_number() -> int:
    return _jobs


def expect_one_job() -> None:
    """Say that the process ends after this job, so compiling must pay for itself within it."""
    global _threshold
    _threshold = _LARGE_FOR_ONE_JOB


def worth_compiling(cells: float, jobs: float | None = None) -> bool:
    """Whether to compile for a job that makes some ten passes over this many numbers.

    `jobs` is how many of this kind there have been, where other kinds should not count.
    """
    return (_jobs if jobs is None else jobs) > _FIRST_JOBS or cells >= _threshold


def worth_compiling_one_pass(cells: float, least: float) -> bool:
    """For a prediction. It goes by size alone, so that the same rows always get the same bits."""
    return cells >= (_ONE_PASS_FOR_ONE_JOB if _threshold == _LARGE_FOR_ONE_JOB else least)
