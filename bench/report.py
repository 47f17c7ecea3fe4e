"""Prints a suite's outcomes: a line for each workload, a summary for each engine, and how its targets fare."""

import math
import statistics
from collections.abc import Iterable, Sequence

from bench.runner import Outcome
from bench.workload import Rows, Target, Workload, same_rows

NAME_WIDTH = 30


def _best_seconds(outcome: Outcome) -> float:
    return min(run.seconds for run in outcome.runs[1:] or outcome.runs)


def _faults(workload: Workload, outcomes: Sequence[Outcome], answers: dict[str, tuple[str, Rows]]) -> dict[str, str]:
    """Errors, and answers that differ from that of the last engine to give one. That is Spark, if it ran.

    `answers` keeps who first answered each question, and how."""
    faults = {outcome.engine: f"FAILED {outcome.error}" for outcome in outcomes if outcome.error}
    answered = [outcome for outcome in outcomes if not outcome.error]
    for outcome in answered:
        own = f"{answered[-1].engine} in {workload.name}", answered[-1].runs[0].rows
        source, expected = answers.setdefault(workload.question or workload.name, own)
        for run in outcome.runs:
            if not same_rows(run.rows, expected):
                faults[outcome.engine] = f"WRONG {run.rows[:3]}, where {source} has {expected[:3]}"
    return faults


def _print_targets(targets: Sequence[Target], seconds: dict[str, dict[str, float]]) -> None:
    """`seconds` is by engine, then workload. Only the first engine is held to the targets."""
    first = next(iter(seconds.values()), {})
    if not (targets := [target for target in targets if target.workload in first and target.baseline in first]):
        return
    print(f"\n{'time of':{NAME_WIDTH}}{'over':{NAME_WIDTH}}{'target':>14}" + "".join(f"{name:>12}" for name in seconds))
    for target in targets:
        ratios = [
            times.get(target.workload, math.nan) / times.get(target.baseline, math.nan) / target.baseline_repeats
            for times in seconds.values()
        ]
        baseline = f"{target.baseline_repeats} x {target.baseline}".removeprefix("1 x ")
        verdict = f"{target.ratio:.2f}x {'met' if ratios[0] <= target.ratio else 'MISSED'}"
        cells = "".join(f"{'-':>12}" if math.isnan(ratio) else f"{ratio:11.2f}x" for ratio in ratios)
        print(f"{target.workload:{NAME_WIDTH}}{baseline:{NAME_WIDTH}}{verdict:>14}{cells}")


def report(results: Iterable[tuple[Workload, Sequence[Outcome]]], targets: Sequence[Target] = ()) -> bool:
    """Returns whether every engine gave the same answer every time. Ratios are to the first engine."""
    ratios: dict[str, list[float]] = {}
    latest: dict[str, Outcome] = {}
    answers: dict[str, tuple[str, Rows]] = {}
    seconds: dict[str, dict[str, float]] = {}
    agreed = True
    for position, (workload, outcomes) in enumerate(results):
        if position == 0:
            print(f"\n{'best seconds':{NAME_WIDTH}}" + "".join(f"{outcome.engine:>12}" for outcome in outcomes))
        faults = _faults(workload, outcomes, answers)
        agreed &= not faults
        cells = ["-" if outcome.engine in faults else f"{_best_seconds(outcome):.3f}" for outcome in outcomes]
        print(f"{workload.name:{NAME_WIDTH}}" + "".join(f"{cell:>12}" for cell in cells), flush=True)
        for outcome in outcomes:
            times = seconds.setdefault(outcome.engine, {})
            if outcome.engine in faults:
                print(f"  {outcome.engine}: {faults[outcome.engine]}")
                continue
            times[workload.name] = _best_seconds(outcome)
            if outcomes[0].engine not in faults:
                ratios.setdefault(outcome.engine, []).append(_best_seconds(outcome) / _best_seconds(outcomes[0]))
                latest[outcome.engine] = outcome
    print(f"\n{'engine':12}{'version':10}{'answers':>8}{'ratio':>9}{'lowest':>9}{'peak MB':>10}")
    for engine, values in ratios.items():
        last = latest[engine].runs[-1]
        print(
            f"{engine:12}{last.version:10}{len(values):8}{statistics.geometric_mean(values):8.2f}x"
            f"{min(values):8.2f}x{last.peak_bytes / 1e6:10.0f}"
        )
    _print_targets(targets, seconds)
    return agreed
