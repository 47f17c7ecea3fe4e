"""Prints the outcomes of one workload."""

import statistics
from collections.abc import Sequence

from bench.runner import Outcome
from bench.workload import same_rows


def _times(outcome: Outcome) -> list[float]:
    return [run.seconds for run in outcome.runs[1:]]


def _faults(outcomes: Sequence[Outcome]) -> dict[str, str]:
    """Errors, and answers that differ from that of the last engine to give one. That is Spark, if it ran."""
    faults = {outcome.engine: f"FAILED {outcome.error}" for outcome in outcomes if outcome.error}
    answered = [outcome for outcome in outcomes if not outcome.error]
    for outcome in answered:
        expected = answered[-1].runs[0].rows
        for run in outcome.runs:
            if not same_rows(run.rows, expected):
                faults[outcome.engine] = f"WRONG {run.rows[:3]}, where {answered[-1].engine} has {expected[:3]}"
    return faults


def report(name: str, outcomes: Sequence[Outcome]) -> bool:
    """Returns whether every engine gave the same answer every time. Ratios are to the first engine that did."""
    faults = _faults(outcomes)
    base = next((outcome for outcome in outcomes if outcome.engine not in faults), None)
    print(f"\n{name}\n{'engine':12}{'version':10}{'best s':>9}{'median s':>10}{'ratio':>9}{'peak MB':>10}")
    for outcome in outcomes:
        if outcome.engine in faults or not base:
            print(f"{outcome.engine:12}{faults[outcome.engine]}")
            continue
        times, last = _times(outcome), outcome.runs[-1]
        print(
            f"{outcome.engine:12}{last.version:10}{min(times):9.3f}{statistics.median(times):10.3f}"
            f"{min(times) / min(_times(base)):8.2f}x{last.peak_bytes / 1e6:10.0f}"
        )
    return not faults
