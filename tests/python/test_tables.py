"""Stored tables through DataFrames, and what becomes of their files. tests/cases/tables.sql has the statements."""

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F


@pytest.fixture
def warehouse(spark, tmp_path):
    """With characters that a glob or a partition would take for its own."""
    folder = tmp_path / "ware[house]=1"
    spark.conf.set("spark.sql.warehouse.dir", str(folder))
    return folder


def numbers(spark, start, end):
    return spark.range(start, end).select((F.col("id") % 2).alias("p"), "id")


def rows(spark, table):
    return sorted(tuple(row) for row in spark.table(table).collect())


def fails(condition):
    return pytest.raises(PySparkException, check=lambda error: error.getCondition() == condition)


def test_nothing_is_made_until_something_is_stored(spark, warehouse):
    for statement in ("SHOW TABLES", "SHOW DATABASES", "DROP TABLE IF EXISTS t", "DROP DATABASE IF EXISTS d"):
        spark.sql(statement)
    with fails("TABLE_OR_VIEW_NOT_FOUND"):
        spark.sql("INSERT INTO t VALUES (1)")
    assert not spark.catalog.tableExists("t") and not warehouse.exists()


@pytest.mark.parametrize("name", ["`../t`", "`..`", "`/tmp/t`", "`a b`", "`t.db`", "``", "t" * 251])
def test_a_name_cannot_leave_the_warehouse(spark, warehouse, name):
    for statement in (f"CREATE TABLE {name} (a INT)", f"CREATE DATABASE {name}", f"CREATE VIEW {name} AS SELECT 1"):
        with fails("INVALID_SCHEMA_OR_RELATION_NAME"):
            spark.sql(statement)
    assert not any(warehouse.parent.iterdir())
    spark.sql("CREATE TABLE t (a INT)")
    with fails("INVALID_SCHEMA_OR_RELATION_NAME"):
        spark.sql(f"ALTER TABLE t RENAME TO {name}")


@pytest.mark.parametrize("provider", ["parquet", "json", "csv"])
def test_save_modes(spark, warehouse, provider):
    def save(frame, mode):
        frame.write.format(provider).partitionBy("p").mode(mode).saveAsTable("t")

    save(numbers(spark, 0, 2), "append")
    save(numbers(spark, 5, 6), "ignore")
    with fails("TABLE_OR_VIEW_ALREADY_EXISTS"):
        save(numbers(spark, 5, 6), "error")
    save(numbers(spark, 2, 3).select("id", F.col("p").cast("int")), "append")
    assert rows(spark, "t") == [(0, 0), (1, 1), (2, 0)]
    with fails("_LEGACY_ERROR_TEMP_1163"):
        numbers(spark, 0, 1).write.format(provider).mode("append").saveAsTable("t")
    with fails("_LEGACY_ERROR_TEMP_1162"):
        save(numbers(spark, 0, 1).toDF("p", "other"), "append")
    save(spark.table("t").where("p = 1").withColumn("more", F.lit("x")), "overwrite")
    assert rows(spark, "t") == [(1, "x", 1)]
    assert [path.name for path in (warehouse / "t").iterdir() if path.name != "_SUCCESS"] == ["p=1"]


def test_buckets_are_recorded_and_change_no_row(spark, warehouse):
    numbers(spark, 0, 3).write.bucketBy(4, "ID").sortBy("p").saveAsTable("t")
    assert rows(spark, "t") == [(0, 0), (0, 2), (1, 1)]
    assert [(column.name, column.isBucket) for column in spark.catalog.listColumns("t")] == [("p", False), ("id", True)]
    with fails("_LEGACY_ERROR_TEMP_1164"):
        numbers(spark, 0, 3).write.mode("append").saveAsTable("t")


@pytest.mark.parametrize("provider", ["parquet", "delta"])
def test_write_to(spark, warehouse, provider):
    def target(*values):
        return spark.createDataFrame(values, "id int, p long").writeTo("t").using(provider).partitionedBy("p")

    with fails("TABLE_OR_VIEW_NOT_FOUND"):
        target((0, 0)).replace()
    target((0, 0), (1, 1)).tableProperty("a", "b").create()
    assert spark.sql("SHOW TBLPROPERTIES t (a)").first().value == "b"
    numbers(spark, 2, 4).writeTo("t").append()
    target((4, 0), (5, None)).overwritePartitions()
    assert sorted(spark.table("t").select("id").collect()) == [(1,), (3,), (4,), (5,)]
    target((7, 1)).overwrite((F.col("p") == 1) & (F.col("id") > 1))
    assert sorted(spark.table("t").select("id").collect()) == [(1,), (4,), (5,), (7,)]
    target((8, 8)).createOrReplace()
    assert rows(spark, "t") == [(8, 8)]


def test_one_provider_replaces_another(spark, warehouse):
    spark.range(1).write.saveAsTable("t")
    for count, provider in enumerate(["delta", "json", "delta", "parquet"], 2):
        spark.range(count).write.format(provider).mode("overwrite").saveAsTable("t")
        assert spark.table("t").count() == spark.read.format(provider).load(escaped(warehouse / "t")).count() == count


def escaped(path):
    return str(path) if (path / "_delta_log").exists() else str(path).replace("[", "\\[").replace("]", "\\]")


def test_an_insert_into_delta_casts_strings(spark, warehouse):
    spark.sql("CREATE TABLE t (day DATE, n INT) USING delta PARTITIONED BY (day)")
    spark.sql("INSERT INTO t VALUES ('2020-01-01', '1'), ('2020-01-02', '2')")
    spark.sql("INSERT OVERWRITE t PARTITION (day = '2020-01-02') VALUES (3)")
    assert sorted(spark.table("t").select("n").collect()) == [(1,), (3,)]


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t SELECT {0}, 5 FROM range(50000)",
        "INSERT OVERWRITE t SELECT {0}, 5 FROM range(50000)",
        "CREATE OR REPLACE TABLE t USING json AS SELECT {0} AS other FROM range(50000)",
        "CREATE OR REPLACE TABLE t USING delta AS SELECT {0} AS other FROM range(50000)",
        "CREATE TABLE u AS SELECT {0} AS other FROM range(50000)",
    ],
)
def test_a_failed_write_leaves_the_old_state(spark, warehouse, statement):
    numbers(spark, 0, 2).write.partitionBy("p").saveAsTable("t")
    before = sorted(warehouse.rglob("*"))
    with fails("DIVIDE_BY_ZERO"):
        spark.sql(statement.format("1 div (id - 49999)"))
    assert rows(spark, "t") == [(0, 0), (1, 1)] and spark.sql("SHOW PARTITIONS t").count() == 2
    assert [table.name for table in spark.catalog.listTables()] == ["t"] and sorted(warehouse.rglob("*")) == before


def test_only_managed_data_is_dropped_or_moved(spark, warehouse):
    spark.sql("CREATE DATABASE d")
    spark.range(2).write.saveAsTable("d.own")
    spark.range(3).write.option("path", "inside").saveAsTable("d.other")
    spark.sql("ALTER TABLE d.own RENAME TO moved")
    spark.sql("ALTER TABLE d.other RENAME TO d.stays")
    assert sorted(path.name for path in (warehouse / "d.db").iterdir()) == ["inside", "moved"]
    assert (spark.table("d.moved").count(), spark.table("d.stays").count()) == (2, 3)
    with fails("LOCATION_ALREADY_EXISTS"):
        spark.sql("CREATE TABLE d.inside (a INT)")
    with fails("_LEGACY_ERROR_TEMP_1241"):
        spark.sql("CREATE TABLE d.again LOCATION 'inside' AS SELECT 1 AS a")
    spark.sql("DROP DATABASE d CASCADE")
    assert [path.name for path in (warehouse / "d.db").iterdir()] == ["inside"] and any(warehouse.rglob("*.parquet"))


def test_partitions_of_an_external_table(spark, warehouse, tmp_path):
    path = str(tmp_path / "data")
    numbers(spark, 0, 4).write.partitionBy("p").parquet(path)
    table = spark.catalog.createTable("t", path)
    assert table.columns == ["id", "p"] and table.count() == 0
    spark.catalog.recoverPartitions("t")
    assert table.count() == 4
    spark.sql("ALTER TABLE t DROP PARTITION (p = 0)")
    assert (table.count(), spark.read.parquet(path).count()) == (2, 4)

    spark.sql(f"CREATE TABLE undeclared (p INT, id BIGINT) LOCATION '{path}'")
    spark.sql("INSERT INTO undeclared VALUES (9, 7)")
    assert rows(spark, "undeclared") == [(0, 0), (1, 1), (2, 0), (3, 1), (9, 7)]


def test_frames_views_and_the_cache_follow_a_table(spark, warehouse):
    numbers(spark, 0, 2).write.partitionBy("p").saveAsTable("t")
    spark.table("t").createTempView("v")
    cached = spark.table("t").where("id > 0").cache()
    assert cached.count() == 1
    spark.sql("INSERT INTO t VALUES (5, 5)")
    assert (spark.table("v").count(), cached.count()) == (3, 2)
    spark.sql("TRUNCATE TABLE t")
    assert (spark.table("v").count(), cached.count()) == (0, 0)
    spark.sql("CREATE OR REPLACE TABLE t AS SELECT 'x' AS other")
    with fails("FAILED_READ_FILE.FILE_NOT_EXIST"):
        spark.table("v").count()


def test_descriptions(spark, warehouse):
    spark.sql("CREATE DATABASE d COMMENT 'mine' WITH DBPROPERTIES (a = 1, b = 2)")
    spark.sql("ALTER DATABASE d UNSET DBPROPERTIES (a)")
    assert dict(spark.sql("DESCRIBE DATABASE EXTENDED d").collect())["Properties"] == "((b,2))"
    assert spark.catalog.getDatabase("d") == ("d", "spark_catalog", "mine", f"file:{warehouse}/d.db")
    spark.sql("CREATE TABLE d.t USING json OPTIONS (secret 'hush') COMMENT 'c' AS SELECT 1 AS a")
    assert spark.catalog.getTable("d.t") == ("t", "spark_catalog", ["d"], "c", "MANAGED", False)

    def details():
        return {row.col_name: row.data_type for row in spark.sql("DESCRIBE EXTENDED d.t").collect()}

    spark.sql("ANALYZE TABLE d.t COMPUTE STATISTICS")
    assert details()["Statistics"] == "8 bytes, 1 rows" and details()["Location"] == f"file:{warehouse}/d.db/t"
    spark.sql("INSERT INTO d.t VALUES (2)")
    assert "Statistics" not in details()
    for statement in ("DESCRIBE EXTENDED", "SHOW CREATE TABLE", "SHOW TBLPROPERTIES"):
        assert "hush" not in str(spark.sql(f"{statement} d.t").collect())


def test_insert_overwrite_directory(spark, tmp_path):
    for value in (1, 2):
        spark.sql(f"INSERT OVERWRITE DIRECTORY '{tmp_path}/out' USING csv OPTIONS (header true) SELECT {value} AS a")
    assert [path.read_text() for path in tmp_path.glob("out/*.csv")] == ["a\n2\n"]


def test_a_relative_location_finds_what_a_job_saved(run_job):
    job = """
        from pyspark.sql import SparkSession

        spark = SparkSession.builder.getOrCreate()
        spark.range(3).write.format("delta").mode("append").save("lake/trips")
        spark.sql("CREATE TABLE IF NOT EXISTS trips USING DELTA LOCATION 'lake/trips'")
        print(spark.table("trips").count())
    """
    assert [run_job(job).stdout for _ in range(2)] == ["3\n", "6\n"]
