"""What writes and statements do to a Delta table, and what they refuse."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

from conftest import PATIENCE_SECONDS


class Table:
    def __init__(self, spark, path):
        self.spark, self.path = spark, path

    def sql(self, statement):
        return [tuple(row) for row in self.spark.sql(statement.replace("{}", f"delta.`{self.path}`")).collect()]

    def save(self, query, mode="append", by=(), **options):
        self.spark.sql(query).write.format("delta").mode(mode).partitionBy(*by).options(**options).save(str(self.path))

    def rows(self):
        return self.sql("SELECT * FROM {} ORDER BY 1")

    def files(self):
        return sorted(path for path in self.path.rglob("*") if path.is_file())

    def refuses(self, condition, action, *arguments, **keywords):
        before = self.files()
        with pytest.raises(PySparkException, match=condition):
            action(*arguments, **keywords)
        assert self.files() == before


@pytest.fixture
def empty(spark, tmp_path):
    return Table(spark, tmp_path / "t")


@pytest.fixture
def table(empty):
    empty.save("VALUES (1, 'a', 10), (2, 'a', NULL), (3, 'b', 30) t(id, part, amount)", by=["part"])
    return empty


def test_the_schema_is_enforced(table):
    for condition, query, options in [
        ("DELTA_METADATA_MISMATCH.*mergeSchema", "SELECT 4 id, 1 extra", {}),
        ("DELTA_METADATA_MISMATCH.*mergeSchema", "SELECT 4 id, 1 extra", {"mode": "overwrite"}),
        ("DELTA_METADATA_MISMATCH.*Partition", "SELECT 4 id, 'a' part", {"by": ["id"]}),
        ("DELTA_FAILED_TO_MERGE_FIELDS", "SELECT 4L id", {"mergeSchema": True}),
        ("DELTA_DUPLICATE_COLUMNS_FOUND", "SELECT 4 id, 5 ID", {}),
        ("DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES", "SELECT 4 `a b`", {"mergeSchema": True}),
        ("DELTA_UNSUPPORTED_DATA_TYPES", "SELECT INTERVAL 1 DAY AS span", {"mergeSchema": True}),
        ("DELTA_PATH_EXISTS", "SELECT 4 id", {"mode": "error"}),
        ("DELTA_REPLACE_WHERE_MISMATCH", "SELECT 4 id, 'b' part", {"mode": "overwrite", "replaceWhere": "part = 'a'"}),
        ("DELTA_INVALID_IDEMPOTENT_WRITES_OPTIONS", "SELECT 4 id", {"txnAppId": "job"}),
        ("NUL character", "SELECT 4 id, concat('a', char(0)) part", {}),
    ]:
        table.refuses(condition, table.save, query, **options)
    table.save("SELECT 9 id", mode="ignore")
    table.save("SELECT 4Y AMOUNT, 4 id, NULL part", userMetadata="a note")
    assert table.rows()[2:] == [(3, "b", 30), (4, None, 4)]
    assert table.sql("DESCRIBE HISTORY {} LIMIT 1")[0][-2] == "a note"


def test_structs_grow_and_match_by_name(empty):
    empty.save("SELECT 1 id, array(named_struct('a', 1)) list, NULL later")
    assert empty.rows() == [(1, [(1,)])]
    empty.save("SELECT array(named_struct('b', 'x', 'A', 2)) list, 2 id, 2.5D later", mergeSchema=True)
    empty.save("SELECT 3 id, array(named_struct('b', 'y')) list")
    assert empty.rows() == [(1, [(1, None)], None), (2, [(2, "x")], 2.5), (3, [(None, "y")], None)]


def test_a_frame_reads_the_latest_version_unless_it_names_one(table, spark):
    reader = spark.read.format("delta")
    reader.load(str(table.path)).createTempView("latest")
    cached = reader.load(str(table.path)).cache()
    reader.option("versionAsOf", 0).load(str(table.path)).createTempView("first")
    assert cached.count() == 3
    spark.sql("DELETE FROM latest WHERE latest.id = 1")
    table.save("SELECT * FROM latest", mergeSchema=True)
    assert [spark.table("latest").count(), cached.count(), spark.table("first").count()] == [4, 4, 3]
    table.refuses("DELTA_OPERATION_NOT_ALLOWED", spark.sql, "DELETE FROM first")
    table.save("SELECT id + 1 AS id FROM latest", mode="overwrite", overwriteSchema=True)
    assert table.rows() == [(3,), (3,), (4,), (4,)]


def test_delete_and_update_touch_only_the_files_that_they_must(table):
    untouched = table.sql("SELECT DISTINCT input_file_name() FROM {} WHERE part = 'b'")
    assert table.sql("DELETE FROM {} WHERE amount < 0") == [(0,)]
    assert len(table.sql("DESCRIBE HISTORY {}")) == 1
    assert table.sql("UPDATE {} SET id = amount, amount = id WHERE amount <= 10") == [(1,)]
    assert table.sql("DELETE FROM {} t WHERE amount != 1 AND t.id IN (SELECT id FROM range(3))") == [(0,)]
    assert table.rows() == [(2, "a", None), (3, "b", 30), (10, "a", 1)]
    assert table.sql("SELECT DISTINCT input_file_name() FROM {} WHERE part = 'b'") == untouched
    assert table.sql("DELETE FROM {}") == [(3,)]
    assert table.rows() == []


@pytest.mark.parametrize(
    ("statement", "condition"),
    [
        ("UPDATE {} SET id = 1, ID = 2", "DELTA_CONFLICT_SET_COLUMN"),
        ("UPDATE {} SET other = 1", "UNRESOLVED_COLUMN"),
        ("UPDATE {} SET id = 'x'", "CAST_INVALID_INPUT"),
        ("UPDATE {} SET id = 10000000000", "CAST_OVERFLOW"),
        ("UPDATE {} SET id = max(id)", "DELTA_AGGREGATION_NOT_SUPPORTED"),
        ("DELETE FROM {} WHERE rand() < 0.5", "INVALID_NON_DETERMINISTIC_EXPRESSIONS"),
        (
            "MERGE INTO {} t USING (VALUES 1, 1) s(id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET amount = 0",
            "MULTIPLE",
        ),
        ("MERGE INTO {} t USING (VALUES 1) s(id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET *", "MERGE_UNRESOLVED"),
        ("MERGE INTO {} t USING (VALUES 1) s(id) ON t.id = s.id", "MERGE_WITHOUT_WHEN"),
        ("MERGE INTO {} USING (VALUES 1) ON true WHEN MATCHED THEN DELETE WHEN MATCHED THEN DELETE", "NON_LAST"),
        ("OPTIMIZE {} ZORDER BY part", "DELTA_ZORDERING_ON_PARTITION_COLUMN"),
        ("OPTIMIZE {} WHERE id = 1", "DELTA_NON_PARTITION_COLUMN_REFERENCE"),
        ("VACUUM {} RETAIN 0 HOURS", "DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT"),
        ("RESTORE {} VERSION AS OF 1", "DELTA_VERSION_NOT_FOUND"),
    ],
)
def test_statements_that_are_refused(table, statement, condition):
    table.refuses(condition, table.sql, statement)


def test_a_merge_may_match_a_row_twice_if_it_only_deletes_or_inserts(table):
    merge = "MERGE INTO {} t USING (VALUES 1, 1, 7, 7, NULL) s(id) ON t.id = s.id WHEN "
    assert table.sql(merge + "NOT MATCHED AND id > 0 THEN INSERT (t.id) VALUES (id)") == [(2, 0, 0, 2)]
    assert table.sql(merge + "MATCHED THEN DELETE") == [(3, 0, 3, 0)]
    assert table.rows() == [(2, "a", None), (3, "b", 30)]


def test_a_merge_with_evolution_keeps_the_fields_that_its_source_lacks(empty):
    empty.save("SELECT 1 id, named_struct('a', 1, 'b', 'kept') pair, 'x' word")
    empty.sql(
        "WITH s AS (SELECT 1 id, named_struct('c', 3, 'a', 2) pair) MERGE WITH SCHEMA EVOLUTION INTO {} t USING s "
        "ON t.id = s.id WHEN MATCHED THEN UPDATE SET *"
    )
    assert empty.rows() == [(1, (2, "kept", 3), "x")]
    empty.refuses("DELTA_UPDATE_SCHEMA_MISMATCH_EXPRESSION", empty.sql, "UPDATE {} SET pair = named_struct('a', 1)")
    empty.sql("UPDATE {} SET word = DEFAULT, pair = named_struct('c', 1, 'b', 2, 'a', '3')")
    assert empty.rows() == [(1, (3, "2", 1), None)]


def test_a_merge_sees_one_set_of_source_rows(empty, spark):
    empty.save("SELECT id, 0 hits FROM range(2000)")
    source = spark.range(4000).where(F.udf(lambda id: os.urandom(1) < b"\x80", "boolean").asNondeterministic()("id"))
    merge = source.alias("s").mergeInto(f"delta.`{empty.path}` AS t", F.col("t.id") == source.id)
    merge.whenMatched().update({"hits": F.lit(1)}).whenNotMatched().insert({"id": source.id, "hits": F.lit(1)}).merge()
    metrics = empty.sql("DESCRIBE HISTORY {} LIMIT 1")[0][-3]
    assert empty.sql("SELECT sum(hits), count(*) - count(DISTINCT id) FROM {}") == [(int(metrics["numSourceRows"]), 0)]


def test_properties_that_forbid_changes(empty):
    empty.save("SELECT * FROM range(0, 3, 1, 1)", **{"delta.enableChangeDataFeed": "true"})
    empty.refuses("UNSUPPORTED_BY_FIRESTEEL.*changeDataFeed", empty.sql, "DELETE FROM {} WHERE id = 1")
    empty.save("SELECT 1L id", mode="overwrite", overwriteSchema=True, **{"delta.appendOnly": "true"})
    empty.save("SELECT 2L id")
    empty.refuses("DELTA_CANNOT_MODIFY_APPEND_ONLY", empty.sql, "UPDATE {} SET id = 0")
    empty.refuses("DELTA_CANNOT_MODIFY_APPEND_ONLY", empty.save, "SELECT 1L id", mode="overwrite")
    assert empty.sql("OPTIMIZE {}")[0][1].numFilesRemoved == 2


def test_z_order_narrows_each_file_in_both_columns(empty, spark):
    empty.save("SELECT hash(id) AS x, string(hash(id, 1)) AS y FROM range(40000)")
    before = empty.rows()
    spark.conf.set("spark.databricks.delta.optimize.maxFileSize", empty.sql("DESCRIBE DETAIL {}")[0][10] // 16)
    assert empty.sql("OPTIMIZE {} ZORDER BY (x, y)")[0][1].numFilesAdded == 16
    assert sorted(empty.rows()) == sorted(before)
    for condition in ["x BETWEEN 100000000 AND 200000000", "y LIKE '77%'"]:
        assert empty.sql(f"SELECT count(DISTINCT input_file_name()) FROM {{}} WHERE {condition}")[0][0] <= 8


def test_vacuum_removes_only_what_is_old_and_unused(table, spark, tmp_path):
    table.sql("DELETE FROM {} WHERE part = 'b'")
    (tmp_path / "elsewhere").mkdir()
    (table.path / "link").symlink_to(tmp_path / "elsewhere")
    for name in ["stray", "young", "_hidden", "link/kept"]:
        (table.path / name).touch()
    for path in {*table.files(), table.path / "link/kept"} - {table.path / "young"}:
        os.utime(path, (0, 0))
    assert table.sql("VACUUM {} DRY RUN") == [(f"file:{table.path}/stray",)]
    table.sql("VACUUM {}")
    assert len(table.sql("SELECT * FROM {} VERSION AS OF 0")) == 3
    spark.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", "false")
    table.sql("VACUUM {} RETAIN 0 HOURS")
    left = {re.sub("part-.*", "", str(path.relative_to(table.path))) for path in table.files()}
    assert {name for name in left if "_delta_log" not in name} - {"link/kept"} == {"_hidden", "part=a/"}
    assert (tmp_path / "elsewhere/kept").exists()
    table.refuses("Missing files", table.sql, "RESTORE {} TO VERSION AS OF 0")


MERGE = "MERGE INTO {} t USING (SELECT paused(%d) id) s ON t.id = s.id WHEN MATCHED THEN DELETE"


@pytest.mark.parametrize(
    ("statement", "meanwhile", "outcome"),
    [
        (MERGE % 1, "SELECT 4 id, 'a' part", [2, 3, 4]),
        (MERGE % 1, "DELETE FROM {} WHERE id = 3", [2]),
        (MERGE % 4, "SELECT 4 id, 'a' part", [1, 2, 3, 4]),
        (MERGE % 1, "SELECT 1 id, 'c' part", "DELTA_CONCURRENT_APPEND"),
        (MERGE % 1, "UPDATE {} SET amount = 0 WHERE id = 2", "DELTA_CONCURRENT_DELETE_DELETE"),
        (MERGE % 1, "SELECT 4 id, 4 extra", "DELTA_METADATA_CHANGED"),
        ("UPDATE {} SET id = paused(id) WHERE id < (SELECT max(id) FROM {})", "SELECT 9 id", "DELTA_CONCURRENT_APPEND"),
    ],
)
def test_a_statement_that_another_writer_overtakes(table, server, tmp_path, statement, meanwhile, outcome):
    started, resumed = tmp_path / "started", tmp_path / "resumed"

    def paused(value):
        started.touch()
        while not resumed.exists():
            time.sleep(0.01)
        return value

    table.spark.udf.register("paused", F.udf(paused, "int").asNondeterministic())
    other = Table(server.connect(), table.path)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(table.sql, statement)
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not started.exists() and not slow.done() and time.monotonic() < deadline:
                time.sleep(0.01)
            other.save(meanwhile, mergeSchema=True) if meanwhile.startswith("SELECT") else other.sql(meanwhile)
            before = table.files()
        finally:
            resumed.touch()
    if isinstance(outcome, str):
        assert slow.exception().getCondition() == outcome
        assert table.files() == before
    else:
        slow.result()
        assert [row[0] for row in table.rows()] == outcome
