"""`spark.catalog`, and the statements that recorded cases cannot show."""

import pytest
from pyspark import StorageLevel
from pyspark.errors import AnalysisException, ParseException, PySparkException


def rows(spark, statement):
    return [tuple(row) for row in spark.sql(statement).collect()]


def test_catalogs_and_databases(spark):
    catalog = spark.catalog
    spark.conf.set("spark.sql.warehouse.dir", "/data/warehouse")
    default = ("default", "spark_catalog", "default database", "file:/data/warehouse")
    catalog.setCurrentCatalog("spark_catalog")
    catalog.setCurrentDatabase("DEFAULT")
    assert (catalog.currentCatalog(), catalog.currentDatabase()) == ("spark_catalog", "default")
    assert catalog.listCatalogs() == [("spark_catalog", None)]
    assert catalog.listDatabases("de*") == [catalog.getDatabase("spark_catalog.default")] == [default]
    assert catalog.listCatalogs("x") == catalog.listDatabases("x") == []
    assert [catalog.databaseExists(name) for name in ("default", "global_temp", "a.b")] == [True, False, False]
    assert dict(rows(spark, "DESCRIBE DATABASE default"))["Location"] == default[3]
    with pytest.raises(AnalysisException, match="SCHEMA_NOT_FOUND"):
        catalog.setCurrentDatabase("other")


def test_tables_and_columns(spark):
    catalog = spark.catalog
    spark.sql("CREATE TEMP VIEW Trips (n COMMENT 'riders', fares) AS SELECT nullif(1, 2), array(2.5)")
    spark.range(1).createTempView("`two words`")
    assert [table.name for table in catalog.listTables()] == ["trips", "two words"]
    assert catalog.listTables(pattern="tr*") == [catalog.getTable("trips")]
    assert catalog.getTable("trips") == ("trips", None, [], None, "TEMPORARY", True)
    assert [column[:4] for column in catalog.listColumns("TRIPS")] == [
        ("n", "riders", "int", True),
        ("fares", None, "array<decimal(2,1)>", False),
    ]
    assert [catalog.tableExists(name) for name in ("trips", "default.trips", "`two words`")] == [True, False, True]
    assert [catalog.dropTempView("two words"), catalog.dropTempView("two words")] == [True, False]
    with pytest.raises(ParseException):
        catalog.tableExists("two words")
    with pytest.raises(AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
        catalog.listColumns("nothing")


def test_a_global_view_outlives_its_session(server):
    maker, reader = server.connect(), server.connect()
    maker.range(3).createGlobalTempView("lasting")
    maker.stop()
    assert rows(reader, "SELECT sum(id) FROM global_temp.lasting") == [(3,)]
    assert reader.catalog.listTables("global_temp", "lasting")[0].namespace == ["global_temp"]
    assert [reader.catalog.dropTempView("lasting"), reader.catalog.dropGlobalTempView("lasting")] == [False, True]


def test_functions(spark):
    catalog = spark.catalog
    spark.sql("CREATE TEMP FUNCTION Twice(x INT) COMMENT 'Doubles.' RETURN 2L * x")
    assert [function.name for function in catalog.listFunctions(pattern="twice|upp*")] == ["upper", "twice"]
    assert catalog.getFunction("twice").description == "Twice(x int) -> bigint - Doubles."
    assert [catalog.functionExists(name) for name in ("UPPER", "default.upper", "row")] == [True, False, False]
    assert rows(spark, "DESCRIBE FUNCTION >>>")[0] == ("Function: >>>",)
    assert rows(spark, "DESCRIBE FUNCTION sqrt")[2][0].startswith("Usage: sqrt(double) -> double - ")
    assert spark.range(2, 3).selectExpr("twice(id)").first()[0] == 4


@pytest.mark.parametrize("made_from", ["statement", "frame"])
def test_a_view_of_files_lists_them_again_when_refreshed(spark, tmp_path, made_from):
    (tmp_path / "1.csv").write_text("n\n1\n")
    if made_from == "frame":
        spark.read.csv(str(tmp_path), "n int", header=True).where("n > 0").createTempView("files")
    else:
        spark.sql(f"CREATE TEMP VIEW files (n INT) USING csv OPTIONS ('path' '{tmp_path}', header true)")
    spark.sql("CREATE TEMP VIEW total AS SELECT sum(n) FROM files")
    (tmp_path / "2.csv").write_text("n\n2\n")
    assert rows(spark, "TABLE total") == [(1,)]
    spark.sql("REFRESH TABLE total")
    assert rows(spark, "TABLE total") == [(3,)]
    (tmp_path / "1.csv").unlink()
    spark.catalog.refreshTable("files")
    assert rows(spark, "TABLE total") == [(2,)]


def test_explain_runs_nothing_and_reports_analysis_errors(spark):
    spark.range(1).createTempView("kept")
    assert "DROP_TABLE" in rows(spark, "EXPLAIN DROP VIEW kept")[0][0]
    assert spark.catalog.tableExists("kept")
    (heading,), (error,) = rows(spark, "EXPLAIN SELECT * FROM nothing")
    assert heading == "Error occurred during query planning: " and error.startswith("[TABLE_OR_VIEW_NOT_FOUND]")


def test_listing_and_resetting_settings(spark):
    spark.sql("SET my.key=a b")
    assert ("my.key", "a b") in rows(spark, "SET")
    assert ("spark.sql.ansi.enabled", "true") in [row[:2] for row in rows(spark, "SET -v")]
    spark.sql("RESET")
    assert rows(spark, "SET") == []


def test_reset_goes_back_to_the_builders_options(run_job):
    finished = run_job("""
        from pyspark.sql import SparkSession
        spark = SparkSession.builder.config("my.key", "built").getOrCreate()
        spark.sql("SET my.key=changed")
        spark.sql("RESET")
        print(spark.conf.get("my.key"), spark.conf.get("spark.firesteel.classic"), spark.catalog.listTables())
    """)
    assert finished.stdout == "built true []\n"


def test_statements_that_run_themselves_end(spark):
    spark.sql("DECLARE text = 'EXECUTE IMMEDIATE text'")
    spark.sql("CREATE TEMP VIEW a AS SELECT 1 n")
    spark.sql("CREATE TEMP VIEW b AS TABLE a")
    spark.sql("DROP VIEW a")
    spark.sql("ALTER VIEW b RENAME TO a")
    for statement in ("EXECUTE IMMEDIATE text", "TABLE a", "EXPLAIN " * 20000 + "SELECT 1"):
        with pytest.raises(PySparkException, match="NESTING_LIMIT_EXCEEDED"):
            spark.sql(statement)


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("CREATE TABLE t (a INT) CLUSTER BY (a)", "CLUSTER BY"),
        ("CREATE TABLE t (a ARRAY<CHAR(2)>)", "CHAR or VARCHAR inside"),
        ("CREATE FUNCTION f() RETURN 1", "CREATE FUNCTION"),
        ("FROM t INSERT INTO u SELECT *", "INSERT"),
        ("ALTER TABLE t SET SERDE 'x'", "ALTER TABLE with SET SERDE"),
        ("CREATE TEMP FUNCTION f() RETURNS TABLE RETURN SELECT 1", "returns a table"),
    ],
)
def test_statements_are_refused_by_name(spark, statement, named):
    with pytest.raises(PySparkException, match=f"UNSUPPORTED_BY_FIRESTEEL.*{named}"):
        spark.sql(statement)


def test_cached_views(spark, tmp_path):
    catalog = spark.catalog
    (tmp_path / "1.csv").write_text("1\n")
    spark.sql(f"CACHE TABLE eager OPTIONS ('storageLevel' 'disk_only_2') AS SELECT int(_c0) n FROM csv.`{tmp_path}`")
    assert spark.table("eager").storageLevel == StorageLevel.DISK_ONLY_2
    (tmp_path / "1.csv").write_text("2\n")
    assert rows(spark, "SELECT n FROM eager") == [(1,)]
    spark.sql(f"REFRESH '{tmp_path}'")
    assert rows(spark, "SELECT n FROM eager") == [(2,)]
    (tmp_path / "2.csv").write_text("3\n")
    catalog.refreshTable("eager")
    assert rows(spark, "SELECT sum(n) FROM eager") == [(5,)]
    spark.sql("UNCACHE TABLE eager")
    assert not catalog.isCached("eager")
    catalog.cacheTable("eager")
    assert catalog.isCached("eager")
    spark.sql("CLEAR CACHE")
    assert not catalog.isCached("eager")


def test_a_view_that_goes_is_uncached(spark):
    first, second = spark.range(1).cache(), spark.range(2).cache()
    first.createTempView("v")
    second.createOrReplaceTempView("v")
    spark.sql("DROP VIEW v")
    assert (first.storageLevel.useMemory, second.storageLevel.useMemory) == (True, False)
    spark.sql("CACHE TABLE w AS SELECT 1")
    spark.sql("CREATE OR REPLACE TEMP VIEW w AS SELECT 1")
    assert spark.catalog.isCached("w")
    spark.sql("CREATE OR REPLACE TEMP VIEW w AS SELECT 2")
    assert not spark.sql("SELECT 1").storageLevel.useMemory
