"""Times `firesteel doctor` on a generated event log, and measures its peak memory."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any

SQL = "org.apache.spark.sql.execution.ui.SparkListener"
METRICS = ["number of output rows", "data size", "peak memory", "spill size", "duration"]
OPERATORS = 20
IDS_OF_QUERY = 200
Event = dict[str, Any]


def plan_info(first_id: int, depth: int = 0) -> Event:
    kinds = ["Project [a#1, b#2]", "Filter (a#1 > 0)", "Exchange hashpartitioning(a#1, 200), ENSURE_REQUIREMENTS"]
    is_scan = depth == OPERATORS - 1
    text = (
        f"FileScan parquet t{first_id}[a#1,b#2] PartitionFilters: [], PushedFilters: []"
        if is_scan
        else kinds[depth % 3]
    )
    return {
        "nodeName": text.split()[0],
        "simpleString": text,
        "children": [] if is_scan else [plan_info(first_id, depth + 1)],
        "metadata": {},
        "metrics": [
            {"name": name, "accumulatorId": first_id + depth * len(METRICS) + index, "metricType": "sum"}
            for index, name in enumerate(METRICS)
        ],
    }


def accumulables(first_id: int) -> list[Event]:
    """About as many as a task of Spark 4 has."""
    flags = {"Internal": True, "Count Failed Values": True, "Metadata": "sql"}
    return [{"ID": first_id + n, "Name": METRICS[n % 5], "Update": "2240", "Value": "8960", **flags} for n in range(24)]


def task_events(stage: int, first_id: int) -> list[Event]:
    info = {"Task ID": 7, "Launch Time": 1000, "Executor ID": "1", "Host": "localhost", "Finish Time": 1200}
    read = {"Remote Bytes Read": 3 << 20, "Local Bytes Read": 1 << 20} | {
        f"Merged Remote Count {n}": 0 for n in range(15)
    }
    metrics = {"Executor Run Time": 190, "Result Size": 2608, "JVM GC Time": 4, "Disk Bytes Spilled": 0}
    return [
        {"Event": "SparkListenerTaskStart", "Stage ID": stage, "Task Info": {**info, "Accumulables": []}},
        {
            "Event": "SparkListenerTaskEnd",
            "Stage ID": stage,
            "Task Type": "ShuffleMapTask",
            "Task End Reason": {"Reason": "Success"},
            "Task Info": {**info, "Accumulables": accumulables(first_id)},
            "Task Executor Metrics": {f"ProcessTreeMemory{n}": 0 for n in range(23)},
            "Task Metrics": {
                **metrics,
                "Shuffle Read Metrics": read,
                "Shuffle Write Metrics": {"Shuffle Bytes Written": 3533},
                "Input Metrics": {"Bytes Read": 0},
            },
        },
    ]


def lines_of(*events: Event) -> str:
    return "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events)


def query_lines(query: int, task_count: int) -> Iterator[str]:
    first_id = query * IDS_OF_QUERY
    plan = {
        "executionId": query,
        "physicalPlanDescription": "+- Project [a#1]\n" * 300,
        "sparkPlanInfo": plan_info(first_id),
    }
    job = {"Stage IDs": [query], "Properties": {"spark.sql.execution.id": str(query)}}
    yield lines_of(
        {"Event": f"{SQL}SQLExecutionStart", **plan, "time": 1000}, {"Event": "SparkListenerJobStart", **job}
    )
    yield from [lines_of(*task_events(query, first_id))] * task_count
    stage = {"Stage ID": query, "Stage Name": "save at job.py:1", "Accumulables": accumulables(first_id)}
    yield lines_of(
        {"Event": "SparkListenerStageCompleted", "Stage Info": stage},
        {"Event": f"{SQL}SQLAdaptiveExecutionUpdate", **plan},
        {"Event": f"{SQL}SQLExecutionEnd", "executionId": query, "time": 2000},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--firesteel", default="firesteel", help="the program to time")
    parser.add_argument("--megabytes", type=int, default=2000)
    parser.add_argument("--tasks", type=int, default=200, help="for each query")
    options = parser.parse_args()
    with tempfile.NamedTemporaryFile("w") as log:
        query = size = 0
        while size < options.megabytes * 10**6:
            size += sum(map(log.write, query_lines(query, options.tasks)))
            query += 1
        log.flush()
        os.fsync(log.fileno())
        for _ in range(3):
            start = time.perf_counter()
            command = [options.firesteel, "doctor", log.name, "--format", "json"]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as doctor:
                _, status, usage = os.wait4(doctor.pid, 0)
            if status != 0:
                sys.exit("the doctor failed")
            seconds, cpu_seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
            print(
                f"{size / 1e6:.0f} MB, {query} queries: {size / 1e6 / seconds:.0f} MB/s, "
                f"{size / 1e6 / cpu_seconds:.0f} MB a CPU second, peak {usage.ru_maxrss * 1024 / 1e6:.0f} MB"
            )


if __name__ == "__main__":
    main()
