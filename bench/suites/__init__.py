"""Every suite that `python -m bench` runs."""

import shutil
from pathlib import Path

from bench.suites import (
    cliffs,
    functions,
    groups,
    jobs,
    joins,
    parquet,
    small,
    sorts,
    taxi,
    text_files,
    tpc,
    transfer,
    tuning,
    udfs,
)
from bench.workload import Suite

_MODULES = (taxi, jobs, groups, joins, sorts, functions, parquet, text_files, transfer, small, cliffs, udfs, tuning)
SUITES = {suite.name: suite for suite in (*(module.SUITE for module in _MODULES), *tpc.SUITES)}


def suite_files(suite: Suite, data: Path, scale: float) -> Path:
    """Generates them unless they exist."""
    folder = data.resolve() / (suite.name if scale == 1 else f"{suite.name}-{scale:g}")
    if not folder.exists():
        print(f"Generating {folder}", flush=True)
        unfinished = folder.with_name(f"{folder.name}.unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        suite.generate(unfinished, scale)
        unfinished.rename(folder)
    return folder
