"""The catalog on disk: its format, and servers that restart, are killed or share it."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from pyspark.errors import PySparkException

from conftest import Server
from processes import wait_until

CATALOG = ".firesteel-catalog.sqlite"

# As version 1 writes it. Never change this; a new version gets a text of its own.
VERSION_1 = r"""
CREATE TABLE databases (name TEXT PRIMARY KEY, definition TEXT NOT NULL);
CREATE TABLE tables (database TEXT, name TEXT, definition TEXT NOT NULL, successor TEXT, marker TEXT, statistics TEXT,
  PRIMARY KEY (database, name));
CREATE TABLE partitions (database TEXT, name TEXT, folder TEXT, PRIMARY KEY (database, name, folder)) WITHOUT ROWID;
CREATE TABLE leftovers (location TEXT PRIMARY KEY);
PRAGMA user_version = 1;
INSERT INTO databases VALUES ('shop', '{"comment":"ours","location":"shop.db","properties":{"a":"b"}}');
INSERT INTO tables VALUES ('shop', 'sales', json_object('kind', 'MANAGED', 'schema',
  '{"type":"struct","fields":[{"name":"n","type":"integer","nullable":true,"metadata":{"comment":"count"}},
    {"name":"p","type":"string","nullable":true,"metadata":{}}]}',
  'comment', 'all', 'properties', json('{"k":"v"}'), 'created', 86400, 'files',
  json('{"provider":"csv","location":"shop.db/sales","options":{"header":"true"},"partitionBy":["p"],
    "bucketBy":["n"],"sortBy":["n"],"buckets":2}')), NULL, NULL, '4 bytes');
INSERT INTO partitions VALUES ('shop', 'sales', 'p=01');
INSERT INTO tables VALUES ('default', 'v', json_object('kind', 'VIEW', 'schema',
  '{"type":"struct","fields":[{"name":"ratio","type":"double","nullable":true,"metadata":{}}]}',
  'properties', json('{}'), 'created', 0, 'view', json('{"text":"SELECT n / 0 AS r FROM sales","database":"shop",
    "columns":["r"],"settings":{"spark.sql.ansi.enabled":"false"},"schemaMode":"COMPENSATION"}')), NULL, NULL, NULL);
INSERT INTO tables SELECT 'default', 'changing', replace(definition, '"true"', '"false"'), definition,
  'shop.db/sales/.marker', NULL FROM tables WHERE name = 'sales';
INSERT INTO partitions VALUES ('default', 'changing', 'p=01');
INSERT INTO leftovers VALUES ('half');
"""


def connect(server, warehouse):
    spark = server.connect()
    spark.conf.set("spark.sql.warehouse.dir", str(warehouse))
    return spark


def edit(warehouse, script):
    with closing(sqlite3.connect(warehouse / CATALOG)) as catalog:
        catalog.executescript(script)


def test_format_version_1(server, tmp_path):
    edit(tmp_path, VERSION_1)
    for name in ("shop.db/sales/p=01/1.csv", "shop.db/sales/p=unknown/1.csv", "half/1.csv", "shop.db/sales/.marker"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("n\n7\n")
    spark = connect(server, tmp_path)
    assert spark.table("shop.sales").collect() == [(7, "01")] and spark.table("v").collect() == [(None,)]
    assert spark.catalog.getDatabase("shop") == ("shop", "spark_catalog", "ours", f"file:{tmp_path}/shop.db")
    assert " ".join(spark.sql("SHOW CREATE TABLE shop.sales").first()[0].split()) == (
        "CREATE TABLE spark_catalog.shop.sales ( n INT COMMENT 'count', p STRING) USING csv "
        "OPTIONS ( 'header' = 'true') PARTITIONED BY (p) CLUSTERED BY (n) SORTED BY (n) INTO 2 BUCKETS COMMENT 'all' "
        "TBLPROPERTIES ( 'k' = 'v')"
    )
    details = {row[0]: row[1] for row in spark.sql("DESCRIBE EXTENDED shop.sales").collect()}
    assert (details["Created Time"], details["Statistics"]) == ("Fri Jan 02 00:00:00 UTC 1970", "4 bytes")

    # What a kill can leave: a table whose files are about to be replaced, and the files of one that was not made.
    assert spark.table("changing").count() == 2
    (tmp_path / "shop.db/sales/.marker").unlink()
    assert spark.table("changing").count() == 1
    spark.sql("CREATE TABLE half (n STRING) USING csv")
    assert spark.table("half").count() == 0


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("PRAGMA user_version = 2", "UNSUPPORTED_BY_FIRESTEEL.*catalog.sqlite has format version 2"),
        ("UPDATE tables SET definition = json_remove(definition, '$.schema')", "catalog.sqlite.*`t` is damaged"),
        ("UPDATE tables SET definition = '['", "catalog.sqlite.*`t` is damaged"),
        (None, "catalog.sqlite: file is not a database"),
    ],
)
def test_a_catalog_that_cannot_be_read_is_left_alone(server, tmp_path, script, message):
    spark = connect(server, tmp_path)
    spark.sql("CREATE TABLE t AS SELECT 1 AS a")
    if script:
        edit(tmp_path, script)
    else:
        (tmp_path / CATALOG).write_text(json.dumps(list(range(999))))
    before = (tmp_path / CATALOG).read_bytes()
    for statement in ("TABLE t", "DROP TABLE t", "CREATE OR REPLACE TABLE t (b INT)"):
        with pytest.raises(PySparkException, match=message):
            spark.sql(statement)
    assert (tmp_path / CATALOG).read_bytes() == before and any(tmp_path.glob("t/*.parquet"))


def test_a_copied_warehouse_is_its_own(server, tmp_path):
    connect(server, tmp_path / "old").sql("CREATE TABLE t AS SELECT 1 AS a")
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    connect(server, tmp_path / "new").sql("DROP TABLE t")
    assert connect(server, tmp_path / "old").table("t").count() == 1 and not (tmp_path / "new/t").exists()


@pytest.mark.parametrize("statement", ["CREATE OR REPLACE TABLE d.t", "CREATE TABLE d.u"])
def test_tables_outlive_a_server_that_is_killed_while_it_writes(server, tmp_path, statement):
    doomed = Server()
    spark = connect(doomed, tmp_path)
    spark.sql("CREATE DATABASE d")
    spark.sql("CREATE TABLE d.t AS SELECT 1 AS a")
    spark.sql("CREATE VIEW d.v AS SELECT a + 1 AS b FROM d.t")
    with ThreadPoolExecutor() as pool, doomed.process:
        endless = pool.submit(spark.sql, f"{statement} AS SELECT id FROM range(1e15) WHERE hash(id) = 0")
        wait_until(lambda: any(tmp_path.glob("d.db/.firesteel-draft-*")))
        doomed.process.kill()
        assert endless.exception()
    spark.client.close()

    spark = connect(server, tmp_path)
    assert [table.name for table in spark.catalog.listTables("d")] == ["t", "v"]
    assert spark.table("d.v").collect() == [(2,)]
    spark.sql(f"{statement} AS SELECT 5 AS a")
    assert spark.table(statement.split()[-1]).collect() == [(5,)]


def test_servers_share_a_warehouse(server, start_server, tmp_path):
    other = start_server()
    sessions = [connect(each, tmp_path) for each in (server, other, server, other)]

    def work(number):
        spark = sessions[number]
        spark.sql("CREATE DATABASE IF NOT EXISTS d")
        spark.sql(f"CREATE TABLE IF NOT EXISTS d.winner AS SELECT {number} AS n")
        spark.sql("CREATE TABLE IF NOT EXISTS d.log (n INT, p INT) PARTITIONED BY (p)")
        for step in range(5):
            spark.sql(f"INSERT INTO d.log VALUES ({number}, {step})")
        return spark.table("d.winner").collect()

    with ThreadPoolExecutor(4) as pool:
        winners = list(pool.map(work, range(4)))
    assert len(winners[0]) == 1 and winners == [winners[0]] * 4
    assert sorted(sessions[0].table("d.log").collect()) == [(n, p) for n in range(4) for p in range(5)]


def test_a_reader_never_sees_one_definition_with_the_files_of_another(server, start_server, tmp_path):
    writer, reader = connect(start_server(), tmp_path), connect(server, tmp_path)
    versions = ["PARTITIONED BY (p) AS SELECT 1 AS a, id AS p FROM range(3)", "AS SELECT 2 AS b"]
    writer.sql(f"CREATE TABLE t {versions[1]}")
    seen = set()
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(lambda: [writer.sql(f"CREATE OR REPLACE TABLE t {text}") for text in versions * 15])
        while not writing.done():
            try:
                seen.add(tuple(sorted(reader.table("t").collect())))
            except PySparkException as error:
                assert error.getCondition().startswith(("FAILED_READ_FILE", "PATH_NOT_FOUND"))
        writing.result()
    assert seen and seen <= {((1, 0), (1, 1), (1, 2)), ((2,),)}
