"""Prints a suite's outcomes: a line for each workload, then a summary for each engine."""

import statistics
from collections.abc import Iterable, Sequence

from bench.runner import Outcome
from bench.workload import Workload, same_rows


def _best_seconds(outcome: Outcome) -> float:
    return min(run.seconds for run in outcome.runs[1:] or outcome.runs)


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


def report(results: Iterable[tuple[Workload, Sequence[Outcome]]]) -> bool:
    """Returns whether every engine gave the same answer every time. Ratios are to the first engine."""
    ratios: dict[str, list[float]] = {}
    latest: dict[str, Outcome] = {}
    agreed = True
    for position, (workload, outcomes) in enumerate(results):
        if position == 0:
            print(f"\n{'best seconds':14}" + "".join(f"{outcome.engine:>12}" for outcome in outcomes))
        faults = _faults(outcomes)
        agreed &= not faults
        cells = ["-" if outcome.engine in faults else f"{_best_seconds(outcome):.3f}" for outcome in outcomes]
        print(f"{workload.name:14}" + "".join(f"{cell:>12}" for cell in cells), flush=True)
        for outcome in outcomes:
            if outcome.engine in faults:
                print(f"  {outcome.engine}: {faults[outcome.engine]}")
            elif outcomes[0].engine not in faults:
                ratios.setdefault(outcome.engine, []).append(_best_seconds(outcome) / _best_seconds(outcomes[0]))
                latest[outcome.engine] = outcome
    print(f"\n{'engine':12}{'version':10}{'answers':>8}{'ratio':>9}{'lowest':>9}{'peak MB':>10}")
    for engine, values in ratios.items():
        last = latest[engine].runs[-1]
        print(
            f"{engine:12}{last.version:10}{len(values):8}{statistics.geometric_mean(values):8.2f}x"
            f"{min(values):8.2f}x{last.peak_bytes / 1e6:10.0f}"
        )
    return agreed
