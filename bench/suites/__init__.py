"""Every suite that `python -m bench` runs."""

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

_MODULES = (taxi, jobs, groups, joins, sorts, functions, parquet, text_files, transfer, small, cliffs, udfs, tuning)
SUITES = {suite.name: suite for suite in (*(module.SUITE for module in _MODULES), *tpc.SUITES)}
