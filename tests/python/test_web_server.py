"""The web page's server and the history behind it, without a browser."""

import contextlib
import re
import socket
import subprocess
import time
from pathlib import Path

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

from conftest import BINARY, Server
from processes import wait_until
from simulated_spark import python_with_bridge
from terminal_job import TerminalJob
from web_page import Page, wide_query

API = [("GET", "/api/overview"), ("GET", "/api/query/1"), ("POST", "/api/cancel/1"), ("POST", "/api/doctor")]


@pytest.fixture(scope="module")
def server():
    started = Server("--ui-port", "0", "--threads", "2", "--token", "a+b&c/d")
    yield started
    started.stop()


@pytest.fixture(scope="module")
def page(server):
    return Page.of(server)


def test_every_route_needs_the_token(page):
    assert page.token == "a+b&c/d"
    for method, path in [*API, ("GET", "/"), ("GET", "/nothing"), ("OPTIONS", "/api/doctor")]:
        for wrong in (None, "Bearer ", "Bearer a+b&c/", "Bearer a+b&c/dd", "a+b&c/d"):
            assert page.request(method, path, Authorization=wrong).status == 401, (path, wrong)
    query = page.url.partition("?")[2]
    assert page.request("GET", f"/?{query}", Authorization=None).status == 200
    assert page.request("GET", f"/?{query}x", Authorization=None).status == 401
    assert page.request("GET", f"/api/overview?{query}", Authorization=None).status == 401


def test_other_sites_are_refused_even_without_a_token(start_server):
    page = Page.of(start_server("--ui-port", "0", "--no-auth"))
    assert page.token is None
    for method, path in [*API, ("GET", "/")]:
        for host in ("rebound.test", f"localhost.rebound.test:{page.port}", "localhost:1@rebound.test", ""):
            assert page.request(method, path, Host=host).status == 403, (path, host)
    for method, path in API:
        for origin in ("http://other.test", "null", "http://127.0.0.1:1"):
            assert page.request(method, path, Origin=origin).status == 403, (path, origin)
        assert page.request(method, path, Sec_Fetch_Site="same-site").status == 403
    for tunnel in ("localhost:9000", "[::1]:9000", "127.0.0.1"):
        assert page.request("GET", "/api/overview", Host=tunnel, Origin=f"http://{tunnel}").status == 200


def test_the_document_is_confined(page):
    response = page.request("GET", "/?" + page.url.partition("?")[2])
    policy = response.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy
    assert (response.headers["Referrer-Policy"], response.headers["X-Frame-Options"]) == ("no-referrer", "DENY")
    assert "Set-Cookie" not in response.headers and page.token not in response.text


def test_bad_requests_are_refused(page):
    assert page.request("POST", "/api/doctor", Content_Length=str(9 << 20)).status == 413
    assert page.request("POST", "/api/doctor", Transfer_Encoding="chunked").status == 411
    for body in (b"", b"no plan \xff\0"):
        assert page.request("POST", "/api/doctor", body).status == 400
    for path in ("/api/query/", "/api/query/0", "/api/query/-1", "/api/query/x", "/api/cancel/1", "/../etc"):
        assert page.request("GET", path).status == 404, path
    assert page.request("POST", "/api/cancel/99999").status == 409


def test_a_port_in_use_is_an_error():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [BINARY, "serve", "--port", "0", "--ui-port", str(taken.getsockname()[1])]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout) == (1, "") and "Cannot listen on port" in result.stderr


def test_only_a_page_loads_the_http_library(server, page, start_server):
    def has_library(started):
        return "libmicrohttpd" in Path(f"/proc/{started.process.pid}/maps").read_text()

    assert has_library(server) and not has_library(start_server())


def test_a_query_is_recorded_with_its_figures(spark, page, tmp_path):
    spark.range(300000).write.parquet(str(tmp_path / "ids"))
    ids = spark.read.parquet(str(tmp_path / "ids"))
    ids.groupBy(F.col("id") % 10).count().collect()
    report = page.newest()
    assert (report["query"]["state"], report["query"]["title"]) == ("done", "HashAggregate of ids")
    (plan,) = report["plans"]
    scan = plan["nodes"][-1]
    assert (plan["nodes"][plan["root"]]["rows"], scan["rows"]) == (10, 300000) and scan["bytes"] > 0
    assert 0 < sum(node["time_ms"] for node in plan["nodes"]) <= report["query"]["duration_ms"]
    assert sum(task["rows"] for task in report["stages"][0]["tasks"]) == 300000


def test_failures_and_commands_are_listed_and_mere_analysis_is_not(spark, page):
    spark.sql("CREATE TEMPORARY VIEW one AS SELECT 1 AS n")
    frame = spark.sql("SELECT 1 / (n - 1) FROM one")
    with pytest.raises(PySparkException):
        frame.show()
    listed = [(query["title"], query["state"]) for query in page.queries()[:2]]
    assert listed == [("SELECT 1 / (n - 1) FROM one", "failed"), ("CREATE TEMPORARY VIEW one AS SELECT 1 AS n", "done")]
    assert page.newest()["error"].startswith("[DIVIDE_BY_ZERO]")


@pytest.mark.parametrize(
    ("sql", "shown"),
    [
        ("SET my.password = hunter2", "SET my.password =(redacted)"),
        ("SELEC 'https://me:hunter2@files.test/a', 2", "SELEC '(redacted URL)', 2"),
        (
            "CREATE VIEW v OPTIONS ('fs.s3a.secret.key' 'hunter2')",
            "CREATE VIEW v OPTIONS ('fs.s3a.secret.key' (redacted)",
        ),
    ],
)
def test_credentials_in_sql_are_not_kept(spark, page, sql, shown):
    with contextlib.suppress(PySparkException):
        spark.sql(sql)
    report = page.newest()
    assert report["sql"] == shown and "hunter2" not in str(report)


def test_the_history_is_bounded(spark, page):
    spark.sql(f"{wide_query(450)} -- {'é' * 40000}").collect()
    report = page.newest()
    assert len(report["plans"][0]["nodes"]) == 2000 and len(report["stages"]) == 200 and len(report["notes"]) == 2
    assert len(report["sql"].encode()) < 33000 and report["sql"].endswith("…")
    for _ in range(200):
        spark.range(1).collect()
    assert len(page.queries()) == 200
    assert page.request("GET", f"/api/query/{report['query']['id']}").status == 404


def test_a_long_timeline_merges_morsels_and_loses_none(spark, page):
    spark.range(0, 50000, 1, 5000).select(F.spark_partition_id().alias("part")).agg(F.max("part")).collect()
    stage = max(page.newest()["stages"], key=lambda stage: stage["task_count"])
    assert len(stage["tasks"]) <= 2048 < stage["task_count"] == sum(task["count"] for task in stage["tasks"])
    assert sum(task["rows"] for task in stage["tasks"]) == 50000


def found(page):
    """Each finding of the newest query, with the operator that it is pinned to."""
    report = page.newest()
    return [(f["rule"], report["plans"][f["plan"]]["nodes"][f["node_id"]]["name"]) for f in report["findings"]]


def test_findings_name_what_slowed_a_query(spark, page):
    join = "SELECT max(a.id + b.id) FROM range({0}) a JOIN range({0}) b ON {1}"
    spark.sql(join.format(10000, "a.id = b.id")).collect()
    assert found(page) == []
    spark.sql(join.format(10000, "a.id % 10 = b.id % 10")).collect()
    assert found(page) == [("exploding-join", "BroadcastHashJoin")]
    spark.sql(join.format(8000, "xxhash64(a.id, b.id) % 1000 = 1")).collect()
    assert found(page) == [("nested-loop-join", "BroadcastNestedLoopJoin")]
    spark.range(1).select(F.udf(lambda number: time.sleep(0.2))("id")).collect()
    assert found(page) == [("python-udf", "Project")]


def test_spill_is_reported(start_server):
    server = start_server("--ui-port", "0", "--threads", "2", "--memory-limit", "64m")
    page = Page.of(server)
    sql = "SELECT sum(n) FROM (SELECT count(*) AS n FROM range(2000000) GROUP BY concat('a long enough key ', id))"
    server.connect().sql(sql).collect()
    assert found(page) == [("spill", "HashAggregate")]
    spilled = sum(node.get("spill_bytes", 0) for node in page.newest()["plans"][0]["nodes"])
    overview = page.get("overview")
    assert (overview["spill_bytes"], overview["memory_limit_bytes"]) == (spilled, 64 << 20)


def test_cancel_reaches_a_query_whose_client_has_stopped_reading(spark, page):
    rows = spark.range(10**11).toLocalIterator()
    next(rows)
    query = page.queries()[0]
    assert query["state"] == "running"
    assert page.request("POST", f"/api/cancel/{query['id']}").status == 200
    wait_until(lambda: page.queries()[0]["state"] == "cancelled")
    rows.close()


JOB = """
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.getOrCreate()
    print(spark.sql("SELECT 6 * 7 AS answer").first().answer)
"""


def test_run_keeps_the_page_open_for_a_person(tmp_path):
    with TerminalJob(tmp_path, JOB, "--ui") as job:
        job.wait_for("Press Enter")
        page = Page(re.search(r"http://\S+", job.screen)[0])
        assert [query["title"] for query in page.queries()] == ["SELECT 6 * 7 AS answer"]
        assert page.request("GET", "/api/overview", Authorization=None).status == 401
        job.type("\n")
        assert job.finish() == "42\n"


def test_run_without_a_terminal_ends_with_its_script(run_job):
    job = run_job(JOB, options=["--ui"])
    assert job.stdout == "42\n"
    assert re.fullmatch(r"firesteel: the web page is at http://localhost:\d+/\?token=\w{48}\n", job.stderr)


def test_a_clusters_stages_are_plans_of_their_own(start_server, tmp_path):
    python = python_with_bridge(tmp_path, BINARY)
    server = start_server("--ui-port", "0", "--master", "spark://simulated", FIRESTEEL_PYTHON=python)
    page, spark = Page.of(server), server.connect()
    spark.conf.set("spark.firesteel.cluster.taskBytes", "1")
    spark.range(0, 900_000, 1, 3).groupBy(F.col("id") % 10).count().collect()
    first = page.newest()["plans"][0]
    assert first["nodes"][first["root"]]["name"] == "Exchange" and re.search(r"stage=1, tasks=[3-9]", str(first))
    assert first["nodes"][-1]["rows"] == 900_000
