"""What a run found, and its JSON file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int
    version: str


@dataclass(frozen=True)
class Fault:
    kind: Literal["n/a", "failed", "timeout", "wrong"]
    detail: str


@dataclass(frozen=True)
class Result:
    workload: str
    is_scored: bool
    outcomes: Mapping[str, Timing | Fault]
    """By engine."""

    @property
    def timings(self) -> dict[str, Timing]:
        return {engine: outcome for engine, outcome in self.outcomes.items() if isinstance(outcome, Timing)}


ResultsBySuite = Mapping[str, Sequence[Result]]


def save(path: Path, conditions: Mapping[str, object], suites: ResultsBySuite) -> None:
    plain = {suite: [asdict(result) for result in results] for suite, results in suites.items()}
    path.write_text(json.dumps({**conditions, "suites": plain}, indent=1) + "\n")


def load(path: Path) -> ResultsBySuite:
    return {
        suite: [
            Result(
                result["workload"],
                result["is_scored"],
                {
                    name: Fault(**each) if "kind" in each else Timing(**each)
                    for name, each in result["outcomes"].items()
                },
            )
            for result in results
        ]
        for suite, results in json.loads(path.read_text())["suites"].items()
    }
