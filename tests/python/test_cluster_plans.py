"""Plans that are cut into stages give what one machine gives. Spark is simulated; test_cluster.py has the real one."""

import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from compare import Tester as Differential
from pyspark.errors import ArithmeticException, PythonException
from pyspark.sql import functions as F

from conftest import BINARY, Server
from delta_steps import STEPS, rows_of
from record import FOLDER, answers
from record_frames import FRAMES, differences
from simulated_spark import python_with_bridge

TASK_BYTES, BROADCAST_BYTES = "spark.firesteel.cluster.taskBytes", "spark.firesteel.cluster.broadcastBytes"
ROWS = 40_000


@pytest.fixture(scope="module")
def cluster_server(tmp_path_factory):
    python = python_with_bridge(tmp_path_factory.mktemp("bridge"), BINARY)
    server = Server("--master", "spark://simulated", FIRESTEEL_PYTHON=python)
    yield server
    server.stop()


def connect(server, task_bytes, broadcast_bytes):
    session = server.connect()
    session.conf.set(TASK_BYTES, task_bytes)
    session.conf.set(BROADCAST_BYTES, broadcast_bytes)
    return session


@pytest.fixture(params=["0", "20k", "128m"], ids=["shuffled", "mixed", "broadcast"])
def divided(request, cluster_server):
    """Each row group is a task."""
    return connect(cluster_server, "1", request.param)


@pytest.fixture
def shuffled(cluster_server):
    return connect(cluster_server, "1", "0")


@pytest.fixture
def remote(cluster_server):
    """Nothing runs on the driver."""
    return connect(cluster_server, "0", "128m")


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    ids = range(ROWS)
    facts = {
        "id": ids,
        "key": [None if i % 97 == 0 else i * 7919 % 5000 for i in ids],
        "hot": [0 if i % 10 < 7 else i % 5000 for i in ids],
        "kind": [f"kind {i % 7}" for i in ids],
        "text": [f"a text that is not inlined {i * 31 % 1009}" for i in ids],
        "list": [[i % 3, i % 5][: i % 3] for i in ids],
    }
    pq.write_table(pa.table(facts), folder / "facts.parquet", row_group_size=ROWS // 8)
    keys = [None, *range(0, 6000, 2)]
    pq.write_table(pa.table({"key": keys, "name": list(map(str, keys))}), folder / "names.parquet", row_group_size=1000)
    return folder


def with_views(session, tables):
    for name in ("facts", "names"):
        session.read.parquet(str(tables / f"{name}.parquet")).createOrReplaceTempView(name)
    return session


def analyzed(session, query):
    return session.sql(f"EXPLAIN ANALYZE {query}").first()[0]


JOINS = ["INNER", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI"]
IN_ANY_ORDER = [
    "SELECT count(*), sum(id), avg(key), min(text), max(kind), approx_count_distinct(key) FROM facts",
    "SELECT count(*), sum(id), first(text) FROM facts WHERE key < -id",
    "SELECT kind, first(id), last(text), collect_list(key), median(id), max_by(text, id) FROM facts GROUP BY kind",
    "SELECT count(DISTINCT key), count(DISTINCT kind, hot), sum(DISTINCT key) FILTER (WHERE id<9), max(id) FROM facts",
    "SELECT key % 9, count(DISTINCT text) FILTER (WHERE key % 9 > 3), count(DISTINCT 1) FROM facts GROUP BY 1",
    "SELECT kind, hot % 3, count(*) FROM facts GROUP BY CUBE (kind, hot % 3)",
    "SELECT id, rank() OVER w, lag(text) OVER w FROM facts WINDOW w AS (PARTITION BY key % 50 ORDER BY id DESC)",
    "SELECT id, sum(id) OVER (ORDER BY id) FROM facts",
    "SELECT key FROM facts EXCEPT ALL SELECT key FROM names",
    "SELECT key FROM facts INTERSECT SELECT key FROM names UNION ALL SELECT 7",
    "SELECT id, e FROM facts LATERAL VIEW OUTER explode(list) AS e WHERE key IN (SELECT key FROM names WHERE key < 50)",
    "SELECT id, (SELECT name FROM names n WHERE n.key = f.hot) FROM facts f WHERE id > (SELECT avg(id) FROM facts)",
    "SELECT id FROM facts WHERE key NOT IN (SELECT key FROM names) OR EXISTS (SELECT 1 FROM names WHERE key = id)",
    "WITH g AS (SELECT key, sum(id) s FROM facts GROUP BY key) SELECT * FROM g a JOIN g b ON a.key = b.key + 1",
    "SELECT f.key, count(*), max(name) FROM facts f JOIN names n ON f.key = n.key AND id > n.key GROUP BY f.key",
    """WITH RECURSIVE r AS (SELECT 0L AS k UNION ALL SELECT key + 2 FROM r JOIN names ON key = k WHERE k < 20)
       SELECT k, count(*) FROM r JOIN facts ON key = k GROUP BY k""",
    """SELECT count(DISTINCT m), count(DISTINCT r)
       FROM (SELECT monotonically_increasing_id() m, rand() r FROM facts JOIN names USING (key))""",
    "SELECT id, spark_partition_id(), monotonically_increasing_id(), rand(7) FROM facts",
    "SELECT id, spark_partition_id() FROM (SELECT id FROM facts UNION ALL SELECT key FROM names)",
    "SELECT id, spark_partition_id() FROM (SELECT /*+ REPARTITION(5, key) */ * FROM facts)",
    "SELECT id, monotonically_increasing_id() FROM (SELECT /*+ COALESCE(3) */ * FROM facts)",
    "SELECT id, monotonically_increasing_id() FROM (SELECT /*+ REPARTITION(4, kind) */ * FROM facts SORT BY id DESC)",
    "SELECT id, spark_partition_id() FROM range(0, 100, 1, 7)",
    "SELECT sum(id), count(*) FROM range(1000000)",
    *(f"SELECT * FROM facts f {kind} JOIN names n ON f.{key} = n.key" for kind in JOINS for key in ("key", "hot")),
    *(f"SELECT * FROM names n {kind} JOIN facts f ON f.hot + 1 <=> n.key + 1" for kind in JOINS),
    *(
        f"SELECT count(*) FROM (SELECT * FROM facts WHERE id % 999 = 0) {kind} JOIN names n ON id < n.key"
        for kind in JOINS
    ),
]
IN_ORDER = [
    "SELECT * FROM facts",
    "SELECT id FROM facts ORDER BY kind DESC, key NULLS LAST",
    "SELECT id FROM facts ORDER BY hot",
    "SELECT id FROM facts ORDER BY length(text), -id LIMIT 10 OFFSET 3",
    "SELECT id FROM facts WHERE id % 100 = 0 LIMIT 300 OFFSET 20",
    "SELECT id FROM facts OFFSET 39990",
    "SELECT collect_list(id) FROM (SELECT id FROM facts ORDER BY text, id)",
]


def test_queries_give_one_machines_answers(divided, spark, tables):
    sessions = [with_views(session, tables) for session in (divided, spark)]
    wrong = []
    for query in IN_ANY_ORDER + IN_ORDER:
        ours, wanted = (session.sql(query).toArrow() for session in sessions)
        ours, wanted = (
            list(map(repr, zip(*(column.to_pylist() for column in table), strict=True))) for table in (ours, wanted)
        )
        if ours != wanted if query in IN_ORDER else sorted(ours) != sorted(wanted):
            wrong.append(query)
    assert not wrong


def test_generated_queries_give_one_machines_answers(divided, server, tmp_path):
    sessions = iter([divided, server.connect()])
    tester = Differential(lambda: next(sessions), 2, tmp_path, row_group_size=20)
    found = list(tester.run(200))
    assert not found, "\n".join(found)


@pytest.mark.parametrize("area", sorted(path.stem for path in FOLDER.glob("*.sql")))
def test_recorded_answers_come_from_tasks(remote, area, tmp_path):
    remote.conf.set("spark.sql.warehouse.dir", str(tmp_path))
    recorded = json.loads((FOLDER / f"{area}.json").read_text("utf-8"))
    wrong = [
        f"{ours[0]}: {ours[1]}"
        for ours, wanted in zip(answers(remote, area), recorded, strict=True)
        if ours[1] != wanted
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("area", sorted(path.stem for path in FRAMES.glob("*.txt")))
def test_recorded_frames(cluster_server, area):
    task_bytes = "256m" if area == "partitions" else "0"  # large inputs are not dealt out in Spark's order
    wrong = differences(connect(cluster_server, task_bytes, "128m"), area)
    assert not wrong, "\n".join(wrong)


def test_a_small_side_is_not_met_by_a_shuffle(cluster_server, tables):
    session = with_views(connect(cluster_server, "1", "128m"), tables)
    plan = analyzed(session, "SELECT max(name || text) FROM facts JOIN names USING (key)")
    assert "ShuffleQueryStage 1, whole" in plan and plan.count("hashpartitioning") == 1


def test_a_skewed_bucket_is_split(shuffled, tables):
    plan = analyzed(with_views(shuffled, tables), "SELECT max(name || text) FROM facts JOIN names ON hot = names.key")
    assert "by bucket, skewed" in plan
    assert "skewed" not in analyzed(shuffled, "SELECT max(name || text) FROM facts JOIN names USING (key)")


def test_task_counts_follow_measured_sizes(cluster_server, tables):
    session = with_views(connect(cluster_server, "1m", "0"), tables)

    def tasks_of_last_stage(condition):
        query = f"SELECT *, rank() OVER (PARTITION BY key ORDER BY id) FROM facts WHERE {condition}"
        return int(re.search(r"stage=2, tasks=(\d+)", analyzed(session, query))[1])

    assert tasks_of_last_stage("length(text) > 0") >= 3
    assert tasks_of_last_stage("hash(id) % 1000 = 0") == 1


def test_explain_shows_stages_and_runs_none(shuffled, tables):
    query = "SELECT kind, sum(1 / (id - id)) FROM facts GROUP BY kind"
    plan = with_views(shuffled, tables).sql(f"EXPLAIN {query}").first()[0]
    assert plan.count("== Stage on the Cluster ==") == 2
    assert "Exchange hashpartitioning(kind, 16), stage=1, tasks=8" in plan and "partial_sum" in plan
    with pytest.raises(ArithmeticException, match="DIVIDE_BY_ZERO"):
        shuffled.sql(query).collect()


def test_a_limit_runs_few_tasks(shuffled, tables):
    assert "stage=1, tasks=3" in analyzed(with_views(shuffled, tables), "SELECT * FROM facts LIMIT 5")


def test_a_cached_frame_stays_with_the_executors(shuffled, tables, tmp_path):
    path = tmp_path / "facts.parquet"
    path.write_bytes((tables / "facts.parquet").read_bytes())
    frame = shuffled.read.parquet(str(path)).groupBy("key").count().cache()
    frame.createOrReplaceTempView("cached")
    assert frame.count() == 5001
    path.unlink()
    assert shuffled.sql("SELECT sum(count) FROM cached").first()[0] == ROWS
    assert "of a cached frame" in analyzed(shuffled, "SELECT max(key) FROM cached")


def test_python_functions_run_in_tasks(divided, tables):
    facts = divided.read.parquet(str(tables / "facts.parquet"))
    compiled, interpreted = F.udf(lambda n: n % 3, "long"), F.udf(lambda n: len(hex(n).encode("utf-16")), "long")
    wanted = sum(n % 3 + len(hex(n).encode("utf-16")) for n in range(ROWS))
    assert facts.select(F.sum(compiled("id") + interpreted("id"))).first()[0] == wanted
    sizes = facts.groupBy("kind").applyInArrow(lambda table: pa.table({"n": [len(table)]}), "n long")
    assert sorted(row.n for row in sizes.collect()) == [5714] * 5 + [5715] * 2

    def count(batches):
        yield pa.record_batch({"n": [sum(map(len, batches))]})

    counts = [row.n for row in facts.repartition(6).mapInArrow(count, "n long").collect()]
    assert len(counts) == 6 and sum(counts) == ROWS and max(counts) < ROWS / 5
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        facts.select(F.udf(lambda n: 1 // (n - 30000))("id")).collect()


@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_writes_leave_only_their_rows(shuffled, tables, tmp_path, kind):
    facts, out = shuffled.read.parquet(str(tables / "facts.parquet")).drop("list"), tmp_path / "out"
    for frame, file_count in [
        (facts, 8),
        (facts.coalesce(2), 2),
        (facts.repartition(5), 5),
        (facts.where("id < -key"), 1),
    ]:
        frame.write.mode("overwrite").save(str(out), kind)
        assert len(list(out.glob("part-*"))) == file_count == len(list(out.iterdir())) - 1
        assert (
            sorted(shuffled.read.load(str(out), kind, facts.schema).collect(), key=lambda row: row.id)
            == frame.sort("id").collect()
        )
    facts.write.mode("overwrite").partitionBy("kind").save(str(out), kind)
    with pytest.raises(ArithmeticException):
        facts.selectExpr("1 / (id - 39999)").toDF("x").write.mode("overwrite").save(str(out), kind)
    assert shuffled.read.load(str(out), kind, facts.schema).where("kind = 'kind 3'").count() == 5714
    assert list(tmp_path.iterdir()) == [out]


def test_delta_changes_run_in_tasks(remote, spark, tmp_path):
    ours, wanted = str(tmp_path / "ours"), str(tmp_path / "wanted")
    for name, step in STEPS.items():
        assert step(remote, ours) == step(spark, wanted), name
        assert rows_of(remote.read.load(ours, "delta")) == rows_of(spark.read.load(wanted, "delta")), name
