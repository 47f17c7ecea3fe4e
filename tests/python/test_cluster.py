"""On a real standalone master with two workers. CLUSTER_SPARK_HOME names Spark, as `make test-cluster` has it."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from bench.standalone import standalone
from pyspark.errors import ArithmeticException, PySparkException
from pyspark.sql import functions as F

from conftest import Server
from processes import wait_until
from test_cluster_plans import BROADCAST_BYTES, IN_ORDER, ROWS, TASK_BYTES, analyzed, tables, with_views  # noqa: F401

pytestmark = pytest.mark.cluster
UNITS = {"B": 0, "KiB": 10, "MiB": 20, "GiB": 30}
SPECULATION = "spark.speculation=true spark.speculation.interval=200ms spark.speculation.quantile=0.5"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with standalone(Path(os.environ["CLUSTER_SPARK_HOME"]), tmp_path_factory.mktemp("cluster")) as started:
        yield started


def serve(cluster, settings=""):
    flags = "".join(f"--conf {setting} " for setting in f"spark.ui.enabled=false {settings}".split())
    cluster.wait_for("coresused", 0)
    return Server("--master", cluster.master, **cluster.environment, PYSPARK_SUBMIT_ARGS=f"{flags}pyspark-shell")


def bytes_read_by_executors(plan):
    loads = {}
    for name, number, unit in re.findall(r"executor (\S+) read ([\d.]+) (\w+)", plan):
        loads[name] = loads.get(name, 0) + float(number) * 2 ** UNITS[unit]
    return loads


def troubled(trouble, marker, at):
    """Passes its argument on. The first attempt that sees `at` kills its own executor, or stalls."""

    def function(value):
        import os
        import signal
        import time
        from pathlib import Path

        if value == at and not os.path.exists(marker):
            Path(marker).touch()
            process = os.getpid()
            while trouble == "kill" and Path(f"/proc/{process}/comm").read_text() != "java\n":
                process = int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])
            if trouble == "kill":
                os.kill(process, signal.SIGKILL)
            time.sleep(100)
        return value

    return F.udf(function, "long")


class TestServer:
    @pytest.fixture(scope="class")
    @classmethod
    def cluster_server(cls, cluster):
        server = serve(cluster, SPECULATION)
        yield server
        server.stop()

    @pytest.fixture
    def session(self, cluster_server, tables):  # noqa: F811
        session = with_views(cluster_server.connect(), tables)
        session.conf.set(TASK_BYTES, "1")
        session.conf.set(BROADCAST_BYTES, "0")
        return session

    def test_answers_are_those_of_one_machine(self, session, spark, tables):  # noqa: F811
        join = """SELECT kind, count(DISTINCT name), sum(id) FROM facts LEFT JOIN names ON hot = names.key
                  GROUP BY kind ORDER BY kind"""
        for query in (join, *IN_ORDER[:2]):
            assert session.sql(query).collect() == with_views(spark, tables).sql(query).collect()
        with pytest.raises(ArithmeticException, match="DIVIDE_BY_ZERO"):
            session.sql("SELECT 1 / (id - 30000) FROM facts").collect()

    def test_both_workers_scan_and_the_driver_reads_footers(self, session, cluster_server, tmp_path):
        def read_by_driver():
            return int(re.search(r"rchar: (\d+)", Path(f"/proc/{cluster_server.process.pid}/io").read_text())[1])

        session.conf.set(TASK_BYTES, "16m")
        session.range(20_000_000).select(F.xxhash64("id").alias("n")).write.parquet(str(tmp_path / "large"))
        before = read_by_driver()
        loads = bytes_read_by_executors(analyzed(session, f"SELECT bit_xor(n) FROM parquet.`{tmp_path}/large`"))
        assert sum(loads.values()) > 150e6 and len(loads) == 2 and min(loads.values()) > 0.3 * sum(loads.values())
        assert read_by_driver() - before < 2e6

    def test_an_executor_dies_in_a_shuffle(self, session, tmp_path):
        totals = session.table("facts").groupBy("key").agg(F.sum("id").alias("total"))
        passed = troubled("kill", str(tmp_path / "marker"), 2500)("key")
        rows = totals.groupBy((passed % 2).alias("odd")).agg(F.count("*"), F.sum("total")).collect()
        assert (tmp_path / "marker").exists()
        assert (sum(row[1] for row in rows), sum(row[2] for row in rows)) == (5001, sum(range(ROWS)))

    @pytest.mark.parametrize(("trouble", "kind"), [("kill", "parquet"), ("kill", "delta"), ("stall", "parquet")])
    def test_a_write_keeps_one_attempt_of_each_task(self, session, tmp_path, trouble, kind):
        session.conf.set(TASK_BYTES, "4m")
        out, count = tmp_path / "out", 1_000_000
        rows = session.range(count).select(troubled(trouble, str(tmp_path / "marker"), 450_000)("id").alias("id"))
        start = time.monotonic()
        rows.write.option("maxRecordsPerFile", 50_000).save(str(out), kind)
        assert (tmp_path / "marker").exists() and time.monotonic() - start < 100
        files = [path for path in out.rglob("*.parquet") if "_delta_log" not in path.parts]
        assert sorted(n for path in files for n in pq.read_table(path)["id"].to_pylist()) == list(range(count))
        assert session.read.load(str(out), kind).count() == count
        assert kind != "delta" or len(list(out.glob("_delta_log/*.json"))) == 1

    def test_a_cancel_frees_the_executors(self, session, tmp_path):
        def hold(value):
            import os
            import time

            (tmp_path / str(os.getpid())).touch()
            time.sleep(100)

        with ThreadPoolExecutor() as pool:
            query = pool.submit(session.table("facts").select(F.udf(hold)("id")).collect)
            wait_until(lambda: len(list(tmp_path.iterdir())) == 2)
            start = time.monotonic()
            session.interruptAll()
            with pytest.raises(Exception, match="OPERATION_CANCELED"):
                query.result()
        wait_until(lambda: not any(Path(f"/proc/{path.name}/cwd").exists() for path in tmp_path.iterdir()))
        assert session.table("facts").count() == ROWS and time.monotonic() - start < 60


def test_another_version_on_the_executors_is_named(cluster, tmp_path):
    package = tmp_path / "firesteel/cluster"
    package.mkdir(parents=True)
    for folder in (package, package.parent):
        (folder / "__init__.py").touch()
    (package / "executor.py").write_text("def version():\n    return '0.0.7'\n")
    server = serve(cluster, f"spark.firesteel.cluster.shipEngine=false spark.executorEnv.PYTHONPATH={tmp_path}")
    try:
        with pytest.raises(PySparkException, match=r"has Firesteel 0\.0\.7, and the driver has \d"):
            server.connect().range(10**9).selectExpr("sum(id)").collect()
    finally:
        server.stop()


def test_the_flag_overrides_a_scripts_master(cluster, run_job):
    job = """
        import os
        from pyspark.sql import SparkSession
        spark = SparkSession.builder.master("local[*]").getOrCreate()
        context = spark.sparkContext
        lookup, seen = context.broadcast(list(range(100_000))), context.accumulator(0)

        def place(number):
            seen.add(1)
            return os.getcwd(), lookup.value[number]

        places = context.parallelize(range(100), 4).map(place).collect()
        print(context.master, sum(number for _, number in places), seen.value, os.getcwd() in dict(places))
        print(spark.read.json(context.parallelize(['{"a": 1}', '{"a": 2}'])).groupBy().sum().first()[0])
    """
    cluster.wait_for("coresused", 0)
    options = ("--master", cluster.master, "--executor-memory", "1g", "--conf", "spark.ui.enabled=false")
    assert run_job(job, options=options, **cluster.environment).stdout == f"{cluster.master} 4950 100 False\n3\n"
