"""Each rule of the plan doctor, on both sides of its conditions."""

import ast

import pytest

from doctor_inputs import HEADER, MIB, Log, Node, adaptive, chain, found, report_of, scan, shuffle, task

UDF = "BatchEvalPython [shout(a#1)#8], [pythonUDF0#9]"
ROUND_ROBIN = "Exchange RoundRobinPartitioning(40), REPARTITION_BY_NUM"
PARTIAL = "HashAggregate(keys=[a#1], functions=[partial_count(1)])"
TOTALS = "HashAggregate(keys=[a#1], functions=[count(1)])"
GRAND_TOTAL = "HashAggregate(keys=[], functions=[count(1)])"
DISTINCT = "HashAggregate(keys=[a#1], functions=[])"
WINDOW = "Window [rank(ts#2) windowspecdefinition(ts#2 ASC NULLS FIRST) AS n#5]"
ORDER = "[ts#2 ASC NULLS FIRST]"
JDBC = "Scan JDBCRelation(people) [numPartitions=1] [id#1] PushedFilters: [], ReadSchema: struct<id:int>"
GZIP = scan("day.csv.gz", kind="csv")
BY_DAY = scan(columns="a#1,ts#2,sale_date#3")
WIDE = scan(columns="a#1,ts#2,... 28 more fields")
CACHE = ["InMemoryTableScan [a#1]", "InMemoryRelation [a#1], StorageLevel(memory)"]
JOINED = Node("BroadcastHashJoin [a#1], [b#4], Inner, BuildRight, false", chain(TOTALS, scan()), scan("stores"))


def sized(size, *operators):
    stage = f"ShuffleQueryStage 0, Statistics(sizeInBytes={size})" if size else "ShuffleQueryStage 0"
    return chain(stage, *operators)


def join(left=None, right=None, kind="Inner", below=None):
    sides = ((left, scan()), (right, below or scan("stores")))
    return Node(f"SortMergeJoin [a#1], [b#4], {kind}", *(chain("Sort [a#1]", sized(s, shuffle(), t)) for s, t in sides))


def loop(arguments, *right):
    return Node(f"BroadcastNestedLoopJoin {arguments}", scan(), chain("BroadcastExchange Identity", *right, scan("b")))


def union(*scans):
    return Node("Union", *scans)


PLANS = [
    ([UDF, scan()], "python-udf high"),
    (["ArrowEvalPython [f(a#1)#8], [pythonUDF0#9], 200", scan()], "python-udf low"),
    (["ArrowEvalPython [f(a#1)#8], [pythonUDF0#9], 101", scan()], "python-udf high"),
    (["MapInPandas f(a#1)#8, [a#9]", "BatchEvalPythonUDTF f(a#1)", scan()], ""),
    (["Filter (BatchEvalPython#1 = +- CartesianProduct)", scan(columns="BatchEvalPython#1", schema="...")], ""),
    (["Filter (pythonUDF0#9 = x)", UDF, scan()], "python-udf high, filter-blocked-by-udf medium"),
    (["Filter b#7", "Project [pythonUDF0#9 AS b#7]", UDF, scan()], "python-udf high, filter-blocked-by-udf medium"),
    (["Filter (a#1 = 1)", UDF, scan()], "python-udf high"),
    (["Filter (ts#2 >= 2024-05-01 00:00:00)", "ColumnarToRow", BY_DAY], "no-partition-pruning high"),
    (["Filter (cast(ts#2 as date) IN (2024-05-01,2024-05-03))", BY_DAY], "no-partition-pruning high"),
    (["Filter (isnotnull(ts#2) && (ts#2 >= 1714521600000000))", BY_DAY], "no-partition-pruning high"),
    (["Filter ((zone#3 = 1) OR (a#1 = 2))", scan(columns="a#1,zone#3")], "no-partition-pruning high"),
    (["Filter (ts#2 >= 2024-05-01)", scan(columns="a#1,ts#2,update#3")], ""),
    (["Filter (ts#2 >= 2024-05-01)", scan(columns="ts#2,day#3", partitions="dynamicpruningexpression(true)")], ""),
    (["Filter (ts#2 >= 2024-05-01)", scan(columns="ts#2,DAY#3", schema="ts:timestamp,day:date")], ""),
    (["Filter (ts#2 >= 2024-05-01)", BY_DAY.replace("timestamp>", "time...")], ""),
    (["Filter (ts > 2024-05-01)", "FileScan parquet t[ts, day] PartitionFilters: []"], "no-partition-pruning high"),
    (["Project [day]", "Filter (ts > 2024-05-01)", "FileScan parquet t[ts, day] PartitionFilters: []"], ""),
    (["Filter (isnotnull(sale_date#3) AND (a#1 = 1))", BY_DAY], ""),
    (["Filter (year(ts#2) = 2024)", BY_DAY], "filter-not-pushed medium"),
    (["Filter (5 < (a#1 * 2))", scan(kind="orc")], "filter-not-pushed medium"),
    (["Filter ((a#1 % 99) INSET 1, 2, 3 AND (ts#2 > 2024-05-01))", scan()], "filter-not-pushed medium"),
    (["Filter (upper(a#1) = WAR AND PEACE OR NOT)", scan()], "filter-not-pushed medium"),
    (["Filter (trim(a#1, None) = )", scan()], "filter-not-pushed medium"),
    (["Filter (abs(a#1) = 1)", scan(kind="json")], ""),
    (["Filter ((abs(a#1) = 1) AND (a#1 < 9))", scan()], ""),
    (["Filter ((abs(a#1) = 1) OR (abs(a#1) = 2))", scan()], ""),
    (["Filter (CASE WHEN (a#1 = 1) THEN 2 END = 2)", scan()], ""),
    (["Filter (abs(a#1) > Subquery subquery#7, [id=#3])", scan()], ""),
    (["Filter ((a#1 + year(ts#2)) = 1)", scan()], ""),
    (["Filter ((a#1 + b#2) = 1)", "FileScan parquet [a#1,"], ""),
    (["Filter ((a#1.city = x) AND NOT (abs(ts#2) = 1))", scan()], ""),
    ([join()], "missed-broadcast medium"),
    ([join("1000.0 MiB", "100.0 MiB")], "missed-broadcast medium"),
    ([join("2.0 KiB", "1024.0 MiB")], "missed-broadcast high"),
    ([join("999.0 MiB", "100.0 MiB")], ""),
    ([join("9.0 GiB", "101.0 MiB")], ""),
    ([join("2.0 KiB", "9.0 GiB", "LeftOuter")], ""),
    ([join("2.0 KiB", "9.0 GiB", "RightOuter")], "missed-broadcast high"),
    ([join(None, "9.0 GiB", "LeftSemi")], ""),
    ([join(kind="FullOuter")], ""),
    ([join(kind="LeftOuter", below=JOINED)], ""),
    ([Node("SortMergeJoin [a#1], [b#4], Inner", chain("Sort [a#1]", scan()), chain(shuffle(), scan("b")))], ""),
    (["AdaptiveSparkPlan isFinalPlan=true", join()], "missed-broadcast low"),
    ([sized("1024.0 MiB", "BroadcastExchange Identity", scan())], "broadcast-too-large high"),
    ([sized("1023.0 MiB", "BroadcastExchange Identity", scan())], ""),
    ([sized("8.0 EiB", "BroadcastExchange Identity", scan())], ""),
    ([Node("CartesianProduct (a#1 > b#4)", scan(), scan("b"))], "cartesian-product high"),
    ([loop("BuildRight, Cross")], "cartesian-product high"),
    ([loop("BuildRight, Cross", "Project [n#5]", GRAND_TOTAL)], ""),
    ([loop("BuildRight, Inner, (a#1 > b#4)", "GlobalLimit 1, 0")], ""),
    ([loop("BuildRight, Inner, (a#1 > b#4)", "GlobalLimit 10, 0")], "nested-loop-join medium"),
    ([loop("BuildRight, LeftOuter")], "nested-loop-join medium"),
    ([loop("BuildRight, LeftAnti, ((a#1 = b#4) OR isnull((a#1 = b#4)))")], "nested-loop-join medium"),
    ([loop("BuildRight, Inner, ((a#1 = b#4) OR (a#1 = c#5))")], "nested-loop-join medium"),
    (["BroadcastNestedLoopJoin BuildRight, Inner"], "nested-loop-join medium"),
    ([shuffle(), PARTIAL, "Project [a#1]", ROUND_ROBIN, scan()], "needless-repartition medium"),
    ([shuffle(), DISTINCT, shuffle("ts#2", origin="false"), scan()], "needless-repartition medium"),
    ([shuffle(), DISTINCT, DISTINCT, shuffle(origin="REPARTITION_BY_COL"), scan()], ""),
    ([shuffle(), TOTALS, PARTIAL, shuffle(origin="REPARTITION_BY_COL"), scan()], ""),
    ([shuffle(), ROUND_ROBIN, "Project [a#1]", GZIP], ""),
    ([shuffle(), ROUND_ROBIN, JDBC], "too-few-partitions medium"),
    ([f"{WINDOW}, {ORDER}", scan()], "window-without-partition high"),
    ([WINDOW, JOINED], "window-without-partition high"),
    ([f"{WINDOW}, {ORDER}", TOTALS, scan()], "window-without-partition low"),
    ([f"{WINDOW}, {ORDER}", "TakeOrderedAndProject(limit=9, orderBy=[a#1])", scan()], ""),
    ([f"{WINDOW}, [DESC#1], {ORDER}", scan()], ""),
    ([WINDOW[:30]], ""),
    (["Coalesce 1", JOINED], "too-few-partitions medium"),
    (["Exchange SinglePartition, REPARTITION_BY_NUM", scan()], "too-few-partitions medium"),
    (["Coalesce 1", TOTALS, scan()], ""),
    (["Coalesce 16", JDBC.replace("=1]", "=16]")], ""),
    ([GZIP], "unsplittable-file medium"),
    ([GZIP.replace("1 paths)[", "2 paths)[file:/a.gz, ")], ""),
    ([union(*(scan(pushed=f"EqualTo(a,{n})") for n in range(3)))], "repeated-scan medium"),
    ([union(*(scan(columns=f"a#{n}") for n in range(3)))], ""),
    ([union(*(scan(partitions=f"(day#3 = {n})") for n in range(3)))], ""),
    ([*CACHE, union(*(scan(pushed=f"EqualTo(a,{n})") for n in range(3)))], ""),
    ([*CACHE, TOTALS, shuffle(), scan()], "fragmented-cache low"),
    ([*CACHE, TOTALS, shuffle(count=400), scan()], ""),
    ([*CACHE, sized("399.0 MiB", shuffle(count=400), scan())], "fragmented-cache medium"),
    ([*CACHE, sized("200.0 MiB", shuffle(), scan())], ""),
    ([*CACHE, "AQEShuffleRead coalesced", sized(None, shuffle(), scan())], ""),
    ([*CACHE, shuffle(origin="REPARTITION_BY_COL"), scan()], ""),
    ([shuffle(), WIDE], "wide-scan low"),
    ([shuffle(), WIDE.replace("28 more", "27 more")], ""),
    ([shuffle(), "Project [a#1]", WIDE], ""),
    ([shuffle(), PARTIAL, WIDE], ""),
]


@pytest.mark.parametrize(("operators", "expected"), PLANS)
def test_plan_rules(operators, expected):
    findings = report_of(adaptive(*operators))["findings"]
    assert ", ".join(f"{finding['rule']} {finding['severity']}" for finding in findings) == expected
    for finding in findings:
        ast.parse(finding["code"])


def test_aqe_is_missed_only_in_a_whole_batch_plan():
    plan = str(chain(shuffle(), shuffle("ts#2"), scan()))
    assert found(plan) == ["aqe-disabled medium"]
    assert not found(plan.removeprefix(HEADER))
    assert not found(str(chain("StateStoreSave [a#1]", shuffle(), scan())))


@pytest.mark.parametrize(
    ("operators", "code"),
    [
        (
            [join("9.0 GiB", "1.0 KiB", "LeftOuter")],
            'sales.join(F.broadcast(stores), sales["a"] == stores["b"], "left")',
        ),
        (["Filter (ts#2 < 2024-05-01 12:00:00)", BY_DAY], 'sales.where(F.col("sale_date") <= "2024-05-01")'),
        (
            ["Filter (year(ts#2) = 2024)", scan()],
            'start = F.lit("2024-01-01").cast("date")\nend = F.add_months(start, 12)',
        ),
        (['Filter (abs(my "n"#1) = 1)', scan(columns='my "n"#1', schema='my "n":int')], r'F.col("my \"n\"")'),
    ],
)
def test_the_fix_has_the_users_names(operators, code):
    assert code in report_of(adaptive(*operators))["findings"][0]["code"]


def rows(count, text="Range (0, 9)", *children):
    return Node(text, *children, number_of_output_rows=count)


def joined(count, left, name="BroadcastHashJoin [a#1], [b#4], Inner, BuildRight"):
    return rows(count, name, chain("Project [a#1]", rows(left)), rows(10))


def files(count, size):
    return Node(scan(), number_of_files_read=count, size_of_files_read=size)


SKEW_THRESHOLD = "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes"
QUERIES = [
    ({"tasks": [task(MIB), task(MIB), task(257 * MIB)]}, "data-skew high"),
    ({"tasks": [task(MIB), task(MIB), task(256 * MIB, run_ms=10**6)]}, ""),
    ({"tasks": [task(60 * MIB), task(60 * MIB), task(300 * MIB)]}, ""),
    ({"tasks": [task(MIB), task(MIB), task(900 * MIB, reason="ExceptionFailure")]}, ""),
    ({"tasks": [task(MIB), task(MIB), task(6 * MIB)], "settings": {SKEW_THRESHOLD: "2MB"}}, "data-skew high"),
    ({"tasks": [task(100 * MIB, spilled=10 * MIB)]}, "spill medium"),
    ({"tasks": [task(101 * MIB, spilled=10 * MIB)]}, ""),
    ({"tasks": [task(spilled=512 * MIB)] * 2}, "spill high"),
    ({"tasks": [task(gc_ms=5000, run_ms=25000)]}, "gc-pressure medium"),
    ({"tasks": [task(gc_ms=5000, run_ms=25001)]}, ""),
    ({"tasks": [task(gc_ms=4999, run_ms=5000)]}, ""),
    ({"tasks": [task(MIB - 1)] * 1000}, "too-many-partitions medium"),
    ({"tasks": [task(1)] * 999}, ""),
    ({"tasks": [task()] * 1000}, ""),
    ({"tasks": [task(result=129 * MIB)] * 2, "settings": {"spark.driver.maxResultSize": "0"}}, "large-collect medium"),
    ({"tasks": [task(result=128 * MIB)] * 2}, ""),
    ({"tasks": [task(result=900 * MIB)], "job_properties": {"spark.job.tags": "broadcast exchange (runId 1)"}}, ""),
    ({"plan": files(100, 399 * MIB)}, "small-files medium"),
    ({"plan": files(100, 400 * MIB)}, ""),
    ({"plan": files(99, 99)}, ""),
    ({"plan": Node("Execute Insert file:/t", number_of_written_files=100, written_output=9)}, "small-files medium"),
    ({"plan": joined(10**6, 10**5)}, "exploding-join high"),
    ({"plan": joined(10**6, 10**5 + 1)}, ""),
    ({"plan": joined(10**6 - 1, 10)}, ""),
    ({"plan": joined(10**6, 10, "CartesianProduct")}, "cartesian-product high"),
    ({"plan": rows(9, scan(kind="json")), "tasks": [task(scanned=257 * MIB)]}, "unsplittable-file medium"),
    ({"plan": rows(9, GZIP), "tasks": [task(scanned=256 * MIB)]}, ""),
    ({"plan": Node("BroadcastExchange Identity", scan(), data_size=1024 * MIB)}, "broadcast-too-large high"),
]


@pytest.mark.parametrize(("query", "expected"), QUERIES)
def test_log_rules(query, expected):
    findings = report_of(str(Log().query(**query)))["findings"]
    assert ", ".join(f"{finding['rule']} {finding['severity']}" for finding in findings) == expected
    for finding in findings:
        ast.parse(finding["code"])


def test_a_querys_settings_override_the_applications():
    log, tasks = Log(**{"spark.driver.maxResultSize": "4m"}), [task(result=2 * MIB)]
    log.query(tasks=tasks, settings={"spark.driver.maxResultSize": "1g"}).query(tasks=tasks)
    assert [finding["stage"] for finding in report_of(str(log))["findings"]] == [1]


@pytest.mark.parametrize(("filters", "expected"), [("aaa", ["repeated-scan medium"]), ("aab", [])])
def test_scans_repeated_across_queries(filters, expected):
    log = Log()
    for column in filters:
        log.query(chain("AdaptiveSparkPlan", shuffle(), scan(pushed=f"IsNotNull({column})")))
    assert found(str(log)) == expected


def test_findings_of_one_severity_are_ranked_by_time():
    log = Log().query(tasks=[task(spilled=20 * MIB)]).query(tasks=[task(spilled=20 * MIB, run_ms=9000)])
    assert [finding["stage"] for finding in report_of(str(log))["findings"]] == [1, 0]
