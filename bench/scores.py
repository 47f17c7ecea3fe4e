"""Reduces a suite's results to Firesteel's speedups: a peer's time over Firesteel's."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from bench.engines import SUBJECT
from bench.results import Result


@dataclass(frozen=True)
class Speedup:
    ratio: float
    peer: str
    workloads: Sequence[str]
    """Those that both answered. The ratio is the geometric mean over them."""


@dataclass(frozen=True)
class Score:
    workload_count: int
    by_peer: dict[str, Speedup]
    worst: Speedup | None
    """The least on one workload, against the fastest peer on it."""
    peak_bytes: dict[str, int]

    @property
    def over_fastest_peer(self) -> Speedup | None:
        return _least(list(self.by_peer.values()))


def _least(speedups: Sequence[Speedup]) -> Speedup | None:
    return min(speedups, key=lambda speedup: speedup.ratio, default=None)


def score(results: Sequence[Result]) -> Score:
    results = [result for result in results if result.is_scored]
    singles: list[Speedup] = []
    peak_bytes: dict[str, int] = {}
    for result in results:
        own = result.timings.get(SUBJECT)
        for engine, timing in result.timings.items():
            peak_bytes[engine] = max(peak_bytes.get(engine, 0), timing.peak_bytes)
            if own and engine != SUBJECT:
                singles.append(Speedup(timing.seconds / own.seconds, engine, [result.workload]))
    by_peer = {}
    for peer in peak_bytes:
        if shared := [single for single in singles if single.peer == peer]:
            mean = statistics.geometric_mean(single.ratio for single in shared)
            by_peer[peer] = Speedup(mean, peer, [single.workloads[0] for single in shared])
    return Score(len(results), by_peer, _least(singles), peak_bytes)
