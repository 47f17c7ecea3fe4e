"""Prints results: a line for each workload, a summary of each suite, and one table of all the suites."""

import math
from collections.abc import Sequence

from bench.engines import ENGINES
from bench.results import Fault, Result, ResultsBySuite
from bench.scores import Score, Speedup, score
from bench.workload import Target

NAME_WIDTH = 30


def print_result(result: Result, is_first: bool) -> None:
    if is_first:
        print(f"\n{'best seconds':{NAME_WIDTH}}" + "".join(f"{engine:>12}" for engine in result.outcomes))
    cells = [each.kind if isinstance(each, Fault) else f"{each.seconds:.4f}" for each in result.outcomes.values()]
    print(f"{result.workload:{NAME_WIDTH}}" + "".join(f"{cell:>12}" for cell in cells), flush=True)
    for engine, outcome in result.outcomes.items():
        if isinstance(outcome, Fault) and outcome.detail:
            print(f"  {engine}: {outcome.kind.upper()} {outcome.detail}", flush=True)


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


def print_suite(results: Sequence[Result], targets: Sequence[Target]) -> None:
    scored = score(results)
    print(f"\n{'engine':12}{'version':10}{'answers':>8}{'ratio':>9}{'peak MB':>10}")
    seconds: dict[str, dict[str, float]] = {}
    for engine in results[0].outcomes:
        timings = {result.workload: result.timings[engine] for result in results if engine in result.timings}
        seconds[engine] = {workload: timing.seconds for workload, timing in timings.items()}
        version = next((timing.version for timing in timings.values()), "-")
        ratio = f"{scored.by_peer[engine].ratio:.2f}x" if engine in scored.by_peer else "-"
        print(f"{engine:12}{version:10}{len(timings):8}{ratio:>9}{_megabytes(scored, engine):>10}")
    _print_targets(targets, seconds)


def _megabytes(scored: Score, engine: str) -> str:
    return f"{scored.peak_bytes[engine] / 1e6:.0f}" if engine in scored.peak_bytes else "-"


def describe_mean(speedup: Speedup | None, scored: Score) -> str:
    """Says so if the mean leaves out workloads."""
    if not speedup:
        return "-"
    count = len(speedup.workloads)
    coverage = f" ({count} of {scored.workload_count})" if count < scored.workload_count else ""
    return f"{speedup.ratio:.2f}x {speedup.peer}{coverage}"


def markdown_table(suites: ResultsBySuite) -> str:
    scores = {suite: score(results) for suite, results in suites.items()}
    engines = [engine for engine in ENGINES if any(engine in scored.peak_bytes for scored in scores.values())]
    rows = [["suite", "over the fastest peer", "over Spark", "worst query", *(f"{engine} MB" for engine in engines)]]
    for suite, scored in scores.items():
        worst = scored.worst
        rows.append(
            [
                f"`{suite}`",
                describe_mean(scored.over_fastest_peer, scored),
                describe_mean(scored.by_peer.get("spark"), scored).replace(" spark", ""),
                f"{worst.ratio:.2f}x {worst.peer}, `{worst.workloads[0]}`" if worst else "-",
                *(_megabytes(scored, engine) for engine in engines),
            ]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
