"""The forms of plan text and event logs that the doctor reads, and its limits."""

import gzip
import re
import struct
import textwrap

import pyarrow as pa
import pytest

from doctor_inputs import HEADER, MIB, SQL, Log, Node, adaptive, chain, doctor, found, report_of, scan, shuffle, task

UDF = "BatchEvalPython [shout(a#1)#8], [pythonUDF0#9]"
# Spark indents a nested adaptive plan wrongly.
NESTED = f"""{HEADER}AdaptiveSparkPlan isFinalPlan=true
+- == Final Plan ==
   *(3) SortMergeJoin [a#1], [b#4], Inner
   :- {shuffle()}
   :  +- *(1) Project [Subquery subquery#5, [id=#1] AS x#6, Subquery subquery#7, [id=#2] AS y#8]
   :     :  :- Subquery subquery#5, [id=#1]
   :     :  :  +- AdaptiveSparkPlan isFinalPlan=true
               +- == Final Plan ==
                  Range (0, 5)
               +- == Initial Plan ==
                  Coalesce 1
                  +- Range (0, 5)
   :     :  +- Subquery subquery#7, [id=#2]
   :     :     +- {UDF}
   :     :        +- {scan("names")}
   :     +- {scan()}
   +- {shuffle("b#4")}
      +- Filter (abs(a#1) = 1)
         +- {scan("stores")}
+- == Initial Plan ==
   CartesianProduct
   :- Range (0, 1)
   +- Range (0, 2)
"""
NESTED_TREE = (
    "SortMergeJoin(Exchange(Project(FileScan, Subquery(Range), Subquery(BatchEvalPython(FileScan)))), "
    "Exchange(Filter(FileScan)))"
)
NESTED_FINDINGS = ["python-udf high", "filter-not-pushed medium", "missed-broadcast low"]


def each_line(change):
    return lambda text: "\n".join(map(change, text.split("\n")))


DISGUISES = {
    "none": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16, big end first": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "indented": lambda text: textwrap.indent(text, "\t  "),
    "collapsed": lambda text: re.sub(" +", " ", text),
    "stripped": each_line(str.strip),
    "no-break spaces": lambda text: text.replace("  ", "\xa0\xa0"),
    "double-spaced": lambda text: text.replace("\n", "\n\n"),
    "quoted": each_line("> {}".format),
    "logged": each_line("[2024-05-01 10:00:00] INFO - {}".format),
    "wrapped": each_line(lambda line: "\n".join(re.findall(".{1,80}", line))),
    "row": lambda text: f"[Row(plan={text!r})]",
    "cell": lambda text: "+----+\n|plan|\n+----+\n|" + text.replace("\n", "\\n") + "|\n+----+\n",
    "prose": lambda text: f"Is it a CartesianProduct?\n```\n{text.removeprefix(HEADER)}```\nFilter tips are welcome.",
    "no ids": lambda text: re.sub(r"#\d+", "", text),
    "fields apart": lambda text: re.sub(r", (Location|ReadSchema):", r"\n  \1:", text),
}


def tree_of(plan, node_id=0):
    node = plan["nodes"][node_id]
    children = ", ".join(tree_of(plan, child) for child in node["children"])
    return node["name"] + (f"({children})" if children else "")


@pytest.mark.parametrize("disguise", DISGUISES)
def test_pasted_text_gives_the_same_tree(disguise):
    text = DISGUISES[disguise](NESTED)
    assert [tree_of(plan) for plan in report_of(text)["plans"]] == [NESTED_TREE]
    assert found(text) == NESTED_FINDINGS


def test_text_cut_anywhere_gives_no_false_finding():
    for end in range(len(HEADER) + 20, len(NESTED), 13):
        assert set(found(NESTED[:end])) <= set(NESTED_FINDINGS), NESTED[:end]
    assert "cut short" in report_of(NESTED[:200])["notes"][0]


FORMATTED = (
    f"""{HEADER}AdaptiveSparkPlan (9)
+- BroadcastNestedLoopJoin Cross BuildRight (8)
   :- * Filter (2)
   :  +- Scan parquet  (1)
   +- BroadcastQueryStage (4), Statistics(sizeInBytes=2.0 GiB, rowCount=1.50E+3)
      +- BroadcastExchange (3)
         +- Range (5)


(1) Scan parquet
Output [2]: [ts#2, day#3]
Location: InMemoryFileIndex [file:/data/sales]
ReadSchema: struct<ts:timestamp>

(2) Filter [codegen id : 1]
Input [2]: [ts#2, day#3]
Condition : (ts#2 >= 2024-05-01 00:00:00)

(8) BroadcastNestedLoopJoin
Join type: Cross
Join condition: None

===== Subqueries =====
"""
    + 2
    * """
Subquery:1 Hosting operator id = 2 Hosting Expression = Subquery subquery#7, [id=#1]
ArrowEvalPython (11)
+- Range (10)

(11) ArrowEvalPython
Arguments: [net(id#8)#9], [pythonUDF0#10], 101
"""
)


def test_formatted_mode():
    rules = ["cartesian-product", "no-partition-pruning", "broadcast-too-large", "python-udf"]
    assert found(FORMATTED) == [f"{rule} high" for rule in rules]
    plan = report_of(FORMATTED)["plans"][0]
    assert tree_of(plan) == (
        "BroadcastNestedLoopJoin(Filter(Scan, Subquery(ArrowEvalPython(Range))), BroadcastExchange(Range))"
    )
    assert (plan["nodes"][-2]["bytes"], plan["nodes"][-2]["rows"]) == (2048 * MIB, 1500)
    assert found(FORMATTED.partition("\n\n")[0]) == ["broadcast-too-large high", "nested-loop-join medium"]


def test_formatted_mode_of_spark_3_0():
    cache = chain("InMemoryTableScan (1)", "InMemoryRelation (2)", "Exchange (2)", "Range (1)")
    tree = Node("BroadcastNestedLoopJoin (3)", chain("Exchange (2)", cache), "Range (4)")
    details = """
        (2) InMemoryRelation
        Arguments: [a#1], CachedRDDBuilder(true,Coalesce 1
        +- Range (0, 9)
        ,None)

        (2) Exchange
        Arguments: hashpartitioning(a#1, 200), true, [id=#1]

        (2) Exchange
        Arguments: hashpartitioning(a#1, 1), false, [id=#2]

        (3) BroadcastNestedLoopJoin
        Arguments: BuildRight, Cross
    """
    expected = ["cartesian-product high", "too-few-partitions medium", "fragmented-cache low"]
    assert found(f"{tree}\n{textwrap.dedent(details)}") == expected


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("Relation [b#4] csv, Statistics(sizeInBytes=2.0 KiB)", ["missed-broadcast high"]),
        ("Relation [b#4] csv, Statistics(sizeInBytes=2.0 GiB)", []),
        ("Join Cross, Statistics(sizeInBytes=2.0 GiB)", ["missed-broadcast medium"]),
    ],
)
def test_cost_mode_gives_sizes(right, expected):
    logical = Node("Join Inner, (b#4 = a#1)", "Relation [a#1] parquet, Statistics(sizeInBytes=9.0 GiB)", right)
    physical = Node("SortMergeJoin [a#1], [b#4], Inner", chain(shuffle(), scan()), chain(shuffle("b#4"), scan("b")))
    assert found(str(logical).replace("Physical", "Optimized Logical") + adaptive(physical)) == expected


def test_codegen_mode_counts_a_subtree_once():
    trees = [chain("*(1) Project [a#1]", UDF, scan())]
    trees.append(chain("*(2) Sort [a#1]", shuffle(), trees[0]))
    java = "\nGenerated code:\n/* 001 */ class Filter {}\n\n"
    text = "".join(str(tree).replace("Physical Plan", f"Subtree {n} / 2") + java for n, tree in enumerate(trees, 1))
    assert [tree_of(plan) for plan in report_of(text)["plans"]] == [
        "Sort(Exchange(Project(BatchEvalPython(FileScan))))"
    ]
    assert found(text) == ["python-udf high"]


def test_photon():
    def side(origin, *below):
        stage = f"PhotonShuffleMapStage {origin}, [id=#1]"
        return chain("PhotonShuffleExchangeSource", stage, "PhotonShuffleExchangeSink hashpartitioning(a#1, 8)", *below)

    table = scan().replace("FileScan parquet ", "PhotonScan parquet main.shop.sales")
    join = Node(
        "PhotonShuffledHashJoin [a#1], [b#4], Inner, BuildRight",
        side("ENSURE_REQUIREMENTS", side("REPARTITION_BY_COL", table)),
        side("ENSURE_REQUIREMENTS", "PhotonRange (0, 9)"),
    )
    remarks = (
        f"\n== Photon Explanation ==\nPhoton does not fully support the query because:\n\nReference node:\n\t{UDF}\n"
    )
    text = adaptive("PhotonResultStage", join) + remarks
    assert found(text) == ["missed-broadcast medium", "needless-repartition medium"]


def test_fields_on_lines_of_their_own():
    text = """
        SortMergeJoin [a], [b]
            Join type: LeftOuter
        :- Exchange hashpartitioning(a, 200)
        :  +- Filter
        :        Condition: (ts >= '2024-05-01')
        :     +- FileScan parquet sales
        :           Output: [a, ts, day]
        :           PartitionFilters: []
        +- Exchange hashpartitioning(b, 200)
           +- FileScan csv [b] ...
                 Location: /data/stores.csv.gz
    """
    assert found(text) == ["no-partition-pruning high", "unsplittable-file medium", "missed-broadcast medium"]


def test_a_logical_plan_below_a_command_is_not_examined():
    view = chain("Execute CreateViewCommand", "CreateViewCommand `v`", "Window [rank() AS n#2]", "Relation [a#1] csv")
    assert [tree_of(plan) for plan in report_of(str(view))["plans"]] == ["Execute CreateViewCommand"]


def test_a_literal_may_hold_what_looks_like_an_operator():
    assert not found(str(chain("Filter (a#1 = x\n+- CartesianProduct\ny)", scan())))


def test_a_reused_exchange_holds_what_its_original_does():
    broadcast = "BroadcastExchange IdentityBroadcastMode, [plan_id=7]"
    total = chain(broadcast, "HashAggregate(keys=[], functions=[count(1)])", scan())
    joins = (Node("CartesianProduct", "Range (0, 9)", side) for side in (f"ReusedExchange [n#5], {broadcast}", total))
    assert not found(adaptive(Node("Union", *joins)))


def test_each_of_several_plans_is_examined():
    report = report_of(f">>> a.explain()\n{chain(scan())}\n>>> b.explain()\n{chain('Coalesce 1', scan())}")
    assert [(finding["plan"], finding["node_id"]) for finding in report["findings"]] == [(1, 0)]


SKEWED = str(Log().query(chain("Coalesce 1", scan()), [task(MIB)] * 400 + [task(300 * MIB, run_ms=7000)])).encode()
SKEWED_FINDINGS = ["data-skew high", "too-few-partitions medium"]


def pieces_of(data, size=20_000):
    return [data[start : start + size] for start in range(0, len(data), size)]


def lz4_blocks(data):
    def block(method, stored, size):
        return b"LZ4Block" + struct.pack("<BIII", method, len(stored), size, 0) + stored

    *others, last = pieces_of(data, 5000)
    packed = (block(0x25, pa.compress(piece, "lz4_raw", asbytes=True), len(piece)) for piece in others)
    return b"".join(packed) + block(0x15, last, len(last)) + block(0x15, b"", 0)


def zstd_frames(data):
    return b"".join(pa.compress(piece, "zstd", asbytes=True) for piece in pieces_of(data))


@pytest.mark.parametrize("compress", [bytes, zstd_frames, lz4_blocks, gzip.compress])
def test_a_log_is_read_whole_or_as_far_as_it_goes(tmp_path, compress):
    log, stored = tmp_path / "app.inprogress", compress(SKEWED)
    log.write_bytes(stored)
    assert found(path=log) == SKEWED_FINDINGS and not report_of(path=log)["notes"]
    log.write_bytes(stored[: len(stored) * 3 // 4])
    assert found(path=log) == ["too-few-partitions medium"]
    assert any("cut short" in note for note in report_of(path=log)["notes"])


def test_a_rolling_log_is_read_in_numeric_order(tmp_path):
    lines = SKEWED.splitlines(keepends=True)
    for number, part in (2, lines[:4]), (10, lines[4:]):
        (tmp_path / f"events_{number}_app.zstd").write_bytes(zstd_frames(b"".join(part)))
    (tmp_path / "appstatus_app").touch()
    assert [(finding["rule"], finding["plan"]) for finding in report_of(path=tmp_path)["findings"]] == [
        ("data-skew", 0),
        ("too-few-partitions", 0),
    ]


def test_only_the_last_plan_of_a_query_counts():
    log = Log().query(chain("Coalesce 1", scan()))
    update = {"executionId": 0, "sparkPlanInfo": log.plan_info(chain(UDF, scan()), [])}
    log.events.insert(-1, {"Event": f"{SQL}SQLAdaptiveExecutionUpdate", **update})
    assert found(str(log)) == ["python-udf high"]


def test_a_running_stage_has_the_figures_of_its_tasks():
    log = Log().query(Node("Range (0, 9)", number_of_output_rows=9))
    del log.events[-2:]
    assert report_of(str(log))["plans"][0]["nodes"][0]["rows"] == 9


def test_the_sample_of_tasks_keeps_the_slowest():
    (stage,) = report_of(SKEWED)["stages"]
    assert (stage["task_count"], len(stage["tasks"]), stage["start_ms"], stage["end_ms"]) == (401, 150, 4000, 11000)
    assert {"start_ms": 4000, "end_ms": 11000, "bytes": 300 * MIB} in stage["tasks"]


def test_the_report_of_a_long_log_is_bounded_and_keeps_what_matters():
    log = Log()
    for number in range(5000):
        log.query(chain(UDF, f"Range (0, {number % 2})"), [task(spilled=20 * MIB * (number == 2500))])
    report = report_of(str(log))
    assert (len(report["plans"]), len(report["stages"]), report["totals"]["tasks"]) == (100, 200, 5000)
    assert [finding["count"] for finding in report["findings"]] == [2500, 2500, 1]
    spill = report["findings"][-1]
    assert report["plans"][spill["plan"]]["title"] == "Query 2500: collect at job.py:7"
    assert spill["stage"] in [stage["id"] for stage in report["stages"]]


def test_bad_events_are_skipped_and_counted():
    deep = '{"children":[' * 2100 + "]}" * 2100
    bad = f'nonsense\n{{"Event":"{SQL}SQLExecutionStart","executionId":9,"sparkPlanInfo":{deep}}}\n'
    report = report_of(SKEWED + bad.encode() + b"x" * (33 * MIB) + b"\n")
    assert len(report["findings"]) == 2
    assert report["notes"] == [
        "Lines that hold no event were skipped: 1.",
        "Events of more than 32 MiB were skipped: 1.",
        "Query 9 was skipped. A plan is more than 2000 operators deep.",
    ]


REFUSED = {
    "It is empty": lambda: "",
    "neither a Spark plan nor a Spark event": lambda: 'root\n |-- a: int\n{"Event": "login"}\n+- org.example:tool',
    "a logical plan, but no physical one": lambda: "Project [a#1]\n+- Relation [a#1] parquet",
    "2000 operators deep": lambda: HEADER + "+- Sort [a#1]\n" * 2001,
    "more than 100000 operators": lambda: HEADER + "Union\n" + ":- Range\n" * 100_000,
    "at most 32 MiB": lambda: "x" * (32 * MIB + 1),
    "at most 1000000 lines": lambda: "x\n" * 1_000_001,
    "details come to more than": lambda: "Union (1)\n" + ":- Range (2)\n" * 99 + "\n(2) Range\nArguments: " + "x" * MIB,
    "Give the file's path": lambda: zstd_frames(SKEWED),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_say_why(message):
    result = doctor("-", text=REFUSED[message]())
    assert (result.returncode, result.stdout) == (2, b"") and message in result.stderr.decode()


def test_a_deeply_nested_condition_is_read_to_its_end():
    count = 200_000
    condition = "(" * count + "(ts#2 > 0)" + " AND (ts#2 > 0))" * (count - 1) + " AND (abs(a#1) = 1))"
    assert found(adaptive(f"Filter {condition}", scan())) == ["filter-not-pushed medium"]
