"""Writes small plans and event logs in Spark's formats, and runs the doctor on them."""

import itertools
import json
import subprocess

from conftest import BINARY, PATIENCE_SECONDS

MIB = 1 << 20
HEADER = "== Physical Plan ==\n"
SQL = "org.apache.spark.sql.execution.ui.SparkListener"


def doctor(*arguments, text=""):
    data = text.encode() if isinstance(text, str) else text
    return subprocess.run([BINARY, "doctor", *arguments], input=data, capture_output=True, timeout=PATIENCE_SECONDS)


def report_of(text="", path="-"):
    result = doctor(path, "--format", "json", text=text)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def found(text="", path="-"):
    """Such as ["python-udf high"], in the report's order."""
    return [f"{finding['rule']} {finding['severity']}" for finding in report_of(text, path)["findings"]]


class Node:
    """An operator. `metrics` are for logs, with underscores for spaces."""

    def __init__(self, text, *children, **metrics):
        self.text, self.children = text, [child if isinstance(child, Node) else Node(child) for child in children]
        self.metrics = {name.replace("_", " "): value for name, value in metrics.items()}

    def lines(self):
        yield self.text
        for child in self.children:
            first, later = ("+- ", "   ") if child is self.children[-1] else (":- ", ":  ")
            for number, line in enumerate(child.lines()):
                yield (later if number else first) + line

    def __str__(self):
        return HEADER + "\n".join(self.lines()) + "\n"


def chain(*operators):
    """Each is the input of the one before."""
    first, *rest = operators
    return Node(first, chain(*rest)) if rest else Node(first) if isinstance(first, str) else first


def adaptive(*operators):
    return str(chain("AdaptiveSparkPlan isFinalPlan=false", *operators))


def scan(table="sales", columns="a#1,ts#2", schema="a:int,ts:timestamp", partitions="", pushed="", kind="parquet"):
    return (
        f"FileScan {kind} [{columns}] Batched: true, Format: {kind}, Location: InMemoryFileIndex(1 paths)[file:/data/"
        f"{table}], PartitionFilters: [{partitions}], PushedFilters: [{pushed}], ReadSchema: struct<{schema}>"
    )


def shuffle(key="a#1", count=200, origin="ENSURE_REQUIREMENTS"):
    return f"Exchange hashpartitioning({key}, {count}), {origin}"


def task(read=0, spilled=0, gc_ms=0, run_ms=100, result=0, scanned=0, reason="Success"):
    return {
        "Event": "SparkListenerTaskEnd",
        "Task Type": "ResultTask" if result else "ShuffleMapTask",
        "Task End Reason": {"Reason": reason},
        "Task Info": {"Launch Time": 5000, "Finish Time": 5000 + run_ms},
        "Task Metrics": {
            "Executor Run Time": run_ms,
            "Result Size": result,
            "JVM GC Time": gc_ms,
            "Memory Bytes Spilled": 900 * MIB,
            "Disk Bytes Spilled": spilled,
            "Shuffle Read Metrics": {"Remote Bytes Read": read // 2, "Local Bytes Read": read - read // 2},
            "Input Metrics": {"Bytes Read": scanned},
        },
    }


class Log:
    def __init__(self, **properties):
        self.ids, self.queries = itertools.count(), itertools.count()
        self.events = [
            {"Event": "SparkListenerEnvironmentUpdate", "Spark Properties": properties},
            {"Event": "SparkListenerApplicationStart", "Timestamp": 1000},
        ]

    def plan_info(self, node, totals):
        metrics = [{"name": name, "accumulatorId": next(self.ids), "metricType": "sum"} for name in node.metrics]
        totals += ({"ID": metric["accumulatorId"], "Value": str(node.metrics[metric["name"]])} for metric in metrics)
        children = [self.plan_info(child, totals) for child in node.children]
        return {"nodeName": node.text.split()[0], "simpleString": node.text, "children": children, "metrics": metrics}

    def query(self, plan=None, tasks=None, settings=None, job_properties=None):
        """An execution with one stage."""
        number, totals = next(self.queries), []
        info = self.plan_info(plan or Node("Range (0, 9)"), totals)
        start = {"executionId": number, "description": "collect at job.py:7", "sparkPlanInfo": info, "time": 2000}
        properties = {"spark.sql.execution.id": str(number), **(job_properties or {})}
        self.events += [
            {"Event": f"{SQL}SQLExecutionStart", **start, "modifiedConfigs": settings or {}},
            {"Event": "SparkListenerJobStart", "Stage IDs": [number], "Properties": properties},
            *(
                {**one, "Stage ID": number, "Task Info": {**one["Task Info"], "Accumulables": totals}}
                for one in tasks or [task()]
            ),
            {"Event": "SparkListenerStageCompleted", "Stage Info": {"Stage ID": number, "Accumulables": totals}},
            {"Event": f"{SQL}SQLExecutionEnd", "executionId": number, "time": 9000},
        ]
        return self

    def __str__(self):
        events = [*self.events, {"Event": "SparkListenerApplicationEnd", "Timestamp": 10000}]
        return "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events)
