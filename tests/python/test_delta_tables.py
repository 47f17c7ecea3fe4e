"""Delta tables with names and definitions, through SQL and through the `delta` package."""

import pytest
from deltalake import DeltaTable
from pyspark.errors import PySparkException


@pytest.fixture
def sql(spark, tmp_path):
    spark.conf.set("spark.sql.warehouse.dir", str(tmp_path / "warehouse"))
    spark.sql(f"CREATE DATABASE lake LOCATION '{tmp_path}'")
    spark.sql("USE lake")
    yield lambda statement: [tuple(row) for row in spark.sql(statement).collect()]
    spark.sql("USE default")
    spark.sql("DROP DATABASE lake CASCADE")


def refuses(sql, statement, condition):
    with pytest.raises(PySparkException, match=condition):
        sql(statement)


def test_every_statement_takes_a_name(sql, spark):
    spark.range(4).selectExpr("id", "id % 2 AS odd").write.format("delta").partitionBy("odd").saveAsTable("t")
    spark.range(4, 5).selectExpr("0L AS odd", "id").write.format("delta").mode("append").saveAsTable("t")
    sql("CACHE TABLE t")
    sql("INSERT INTO t VALUES (5, 1)")
    assert spark.catalog.isCached("t") and spark.table("t").count() == 6
    assert sql("DELETE FROM lake.t WHERE lake.t.id = 0") == [(1,)]
    assert sql("UPDATE t SET t.id = id * 10 WHERE odd = 0") == [(2,)]
    merge = "MERGE INTO t USING t VERSION AS OF 0 old ON t.id = old.id WHEN NOT MATCHED THEN INSERT *"
    assert sql(merge) == [(2, 0, 0, 2)]
    sql("INSERT OVERWRITE t PARTITION (odd = 1) VALUES (7)")
    assert sql("OPTIMIZE t")[0][1].numFilesAdded == 1
    assert sql("SELECT id FROM t ORDER BY id") == [(0,), (2,), (7,), (20,), (40,)]
    assert spark.read.option("versionAsOf", 2).table("t").count() == 6
    sql("RESTORE t TO VERSION AS OF 1")
    sql("VACUUM t")
    assert sql("SELECT count(*) FROM t") == [(5,)]
    assert sql("DESCRIBE DETAIL t")[0][2] == "spark_catalog.lake.t"
    sql("TRUNCATE TABLE t")
    sql("CREATE OR REPLACE TABLE t USING delta AS SELECT 'new' AS word")
    assert sql("SELECT * FROM t") == [("new",)]
    assert sql("SELECT count(*) FROM t VERSION AS OF 0") == [(4,)]
    sql("CREATE TABLE plain USING parquet AS SELECT 1 AS id")
    refuses(sql, "DELETE FROM plain", "DELTA_NOT_A_DELTA_TABLE")
    refuses(sql, "ALTER TABLE plain DROP COLUMN id", "UNSUPPORTED_BY_FIRESTEEL")


def test_constraints_and_generated_columns(sql, tmp_path):
    sql(
        "CREATE TABLE t (id int NOT NULL, at timestamp, code varchar(2), "
        "day date GENERATED ALWAYS AS (CAST(at AS date))) USING delta PARTITIONED BY (day)"
    )
    sql("INSERT INTO t (id, at) VALUES (1, timestamp'2024-01-02 03:00')")
    refuses(sql, "ALTER TABLE t ADD CONSTRAINT big CHECK (id > 1)", "DELTA_NEW_CHECK_CONSTRAINT_VIOLATION.*1 rows")
    sql("ALTER TABLE t ADD CONSTRAINT small CHECK (id < 10)")
    for statement, condition in [
        ("INSERT INTO t (id) VALUES (NULL)", "DELTA_NOT_NULL_CONSTRAINT_VIOLATED.*id"),
        ("INSERT INTO t (id) VALUES (10)", r"DELTA_VIOLATE_CONSTRAINT_WITH_VALUES.*small \(id < 10\).*\n - id : 10"),
        ("INSERT INTO t VALUES (2, timestamp'2024-01-02', NULL, date'2000-01-01')", "Generated Column"),
        ("UPDATE t SET id = NULL", "DELTA_NOT_NULL_CONSTRAINT_VIOLATED"),
        ("UPDATE t SET day = NULL", "Generated Column"),
        ("UPDATE t SET code = 'abc'", "length limitation"),
        ("MERGE INTO t USING (VALUES 1) ON false WHEN NOT MATCHED THEN INSERT (code) VALUES ('a')", "NOT_NULL"),
        ("CREATE TABLE u (a int, b int GENERATED ALWAYS AS (a / 2)) USING delta", "EXPR_TYPE_MISMATCH"),
        ("CREATE TABLE u (a int, b int GENERATED ALWAYS AS (c)) USING delta", "INVALID_GENERATED_COLUMN_REFERENCES"),
    ]:
        refuses(sql, statement, condition)
    sql("INSERT INTO t (id) SELECT id FROM range(20) JOIN (VALUES 2) v(id) USING (id)")
    sql("UPDATE t SET at = at + INTERVAL 1 DAY WHERE id = 1")
    sql("ALTER TABLE t DROP CONSTRAINT SMALL")
    sql("ALTER TABLE t ALTER COLUMN id DROP NOT NULL")
    sql("INSERT INTO t (id) VALUES (NULL), (10)")
    assert sql("SELECT id, string(day) FROM t ORDER BY id") == [(None, None), (1, "2024-01-03"), (2, None), (10, None)]
    assert DeltaTable(str(tmp_path / "t")).protocol().min_writer_version == 4


def test_columns_can_be_renamed_and_dropped_once_they_are_mapped(sql, spark):
    sql("CREATE TABLE t USING delta PARTITIONED BY (part) AS SELECT 1 id, 'p' part, named_struct('a', 1, 'b', 2) pair")
    refuses(sql, "ALTER TABLE t DROP COLUMN id", "DELTA_UNSUPPORTED_DROP_COLUMN")
    sql("ALTER TABLE t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')")
    sql("ALTER TABLE t ADD CONSTRAINT small CHECK (pair.b < 10)")
    for change, condition in [
        ("DROP COLUMN part", "DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN"),
        ("RENAME COLUMN pair.b TO c", "DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE"),
        ("RENAME COLUMN id TO PART", "FIELD_ALREADY_EXISTS"),
        ("ADD COLUMN id.x int", "UNRESOLVED_COLUMN"),
        ("ADD COLUMN x int NOT NULL", "DELTA_OPERATION_NOT_ALLOWED"),
        ("ALTER COLUMN id TYPE string", "DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP"),
        ("SET TBLPROPERTIES ('delta.columnMapping.mode' = 'none')", "MODE_CHANGE"),
        ("SET TBLPROPERTIES ('delta.misspelt' = '1')", "DELTA_UNKNOWN_CONFIGURATION"),
        ("SET TBLPROPERTIES ('delta.checkpointInterval' = '0')", "cannot be '0'"),
        ("SET TBLPROPERTIES ('delta.enableRowTracking' = 'true')", "UNSUPPORTED_BY_FIRESTEEL.*enableRowTracking"),
    ]:
        refuses(sql, f"ALTER TABLE t {change}", condition)
    for change in ["DROP COLUMN id", "ADD COLUMN id int FIRST", "RENAME COLUMN part TO `a part`"]:
        sql(f"ALTER TABLE t {change}")
    sql("ALTER TABLE t ALTER COLUMN pair.a AFTER b")
    sql("INSERT INTO t VALUES (2, 'q', (3, 4))")
    assert spark.table("t").dtypes == [("id", "int"), ("a part", "string"), ("pair", "struct<b:int,a:int>")]
    assert sql("SELECT * FROM t ORDER BY id") == [(None, "p", (2, 1)), (2, "q", (3, 4))]


def test_a_frame_does_not_outlive_its_columns(run_job):
    result = run_job(
        """
        from pyspark.sql import SparkSession

        spark = SparkSession.builder.getOrCreate()
        spark.sql("CREATE TABLE t (id int NOT NULL) USING delta")
        frame = spark.table("t")
        for change in ["ADD COLUMN more int FIRST", "ALTER COLUMN id DROP NOT NULL"]:
            spark.sql(f"ALTER TABLE t {change}")
            spark.sql("INSERT INTO t VALUES (1, 2)")
            print(frame.collect())
    """,
        status=1,
    )
    assert result.stdout == "[Row(id=2)]\n" and "DELTA_SCHEMA_CHANGE_SINCE_ANALYSIS" in result.stderr


def test_a_classic_script_with_the_delta_package(run_job):
    result = run_job("""
        import pyspark
        from delta import *
        from delta.tables import DeltaTable
        from pyspark.sql import functions as F

        builder = (
            pyspark.sql.SparkSession.builder.config("spark.jars.packages", "io.delta:delta-spark_2.13:4.0.0")
            .config("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
            .config("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
        )
        spark = configure_spark_with_delta_pip(builder).getOrCreate()
        path = "lake/tr`ips"

        def show(frame):
            print(sorted(map(tuple, frame.collect())))

        print(DeltaTable.isDeltaTable(spark, path), DeltaTable.isDeltaTable(spark, "."))
        spark.range(5).withColumn("fare", F.lit(1)).write.format("delta").save(path)
        spark.sql(f"CREATE TABLE trips USING DELTA LOCATION '{path}'")
        table = DeltaTable.forPath(spark, path)
        frame = table.toDF()
        table.delete(frame.id == 0)
        DeltaTable.forName(spark, "trips").update("trips.id = 1", {"fare": F.col("fare") + 1})
        table.alias("t").update(set={"t.fare": "t.fare * 10"})
        show(frame)

        news = spark.createDataFrame([(2, 5, "x"), (3, 0, "y"), (9, 7, "z")], "id long, fare int, tag string")
        merge = table.alias("t").merge(news.alias("s"), frame.id == news.id).withSchemaEvolution()
        merge = merge.whenMatchedDelete("s.fare = 0").whenMatchedUpdate(set={"fare": news.fare + frame.fare})
        show(merge.whenNotMatchedInsertAll().whenNotMatchedBySourceUpdate("id = 4", {"fare": "0"}).execute())
        show(spark.table("trips"))
        metrics = table.optimize().executeZOrderBy("id", "fare").first().metrics
        print(metrics.numFilesAdded, table.detail().first().numFiles)
        table.restoreToVersion(1)
        table.vacuum()
        print(frame.count(), [row.operation for row in table.history(5).collect()])

        made = (
            DeltaTable.createIfNotExists(spark).location("lake/made").comment("it's ${so}")
            .addColumn("a", "int", nullable=False).addColumn("b", "int", generatedAlwaysAs="a + 1")
            .addColumns(news.select("tag").schema).partitionedBy("b").property("team", "us").execute()
        )
        made.merge(news, "a = id").whenNotMatchedInsert("id = 2", {"a": "id"}).execute()
        show(made.toDF())
        show(made.detail().select("description", "partitionColumns", "properties"))
    """)
    assert result.stdout.splitlines() == [
        "False False",
        "[(1, 20), (2, 10), (3, 10), (4, 10)]",
        "[(4, 2, 1, 1)]",
        "[(1, 20, None), (2, 15, None), (4, 0, None), (9, 7, 'z')]",
        "1 1",
        "4 ['VACUUM END', 'VACUUM START', 'RESTORE', 'OPTIMIZE', 'MERGE']",
        "[(2, 3, None)]",
        """[("it's ${so}", ['b'], {'team': 'us'})]""",
    ]


def test_a_conflict_has_the_class_that_the_package_exports(run_job):
    result = run_job("""
        import os, time
        from concurrent.futures import ThreadPoolExecutor
        from delta.exceptions import ConcurrentAppendException
        from delta.tables import DeltaTable
        from pyspark.sql import SparkSession, functions as F

        spark = SparkSession.builder.getOrCreate()

        @F.udf("long")
        def paused(id):
            open("started", "w").close()
            while not os.path.exists("resumed"):
                time.sleep(0.01)
            return id

        spark.range(1).write.format("delta").save("t")
        slow = ThreadPoolExecutor().submit(DeltaTable.forPath(spark, "t").update, set={"id": paused("id")})
        while not os.path.exists("started") and not slow.done():
            time.sleep(0.01)
        spark.range(1).write.format("delta").mode("append").save("t")
        open("resumed", "w").close()
        print(isinstance(slow.exception(), ConcurrentAppendException))
    """)
    assert result.stdout == "True\n"
