"""S3, against SeaweedFS behind a proxy that counts and injects faults."""

import contextlib
import email.utils
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow.fs
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

from conftest import BINARY, Server
from delta_steps import STEPS, rows_of
from loopback import KEY_ID, READER_KEY_ID, SECRET, Proxy, Reply, make_certificate, s3_error, seaweedfs
from processes import wait_until
from simulated_spark import python_with_bridge
from test_https import wide_parquet
from test_pipeline import PIPELINE, make_input, table_rows

pytestmark = pytest.mark.s3
SLOW_DOWN = s3_error(503, "SlowDown")
DENIED = s3_error(403, "AccessDenied")


class Lake:
    """A folder of the test's own in the bucket."""

    def __init__(self, port, client, proxy, name):
        self.port, self.client, self.proxy = port, client, proxy
        self.folder = f"lake/{name}"
        self.url = f"s3a://{self.folder}"
        self.environment = {"AWS_ENDPOINT_URL": proxy.url, "AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}

    def put(self, files):
        def put_one(name):
            with self.client.open_output_stream(f"{self.folder}/{name}", compression=None) as out:
                out.write(files[name])

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(put_one, files))

    def names(self):
        found = self.client.get_file_info(pyarrow.fs.FileSelector(self.folder, recursive=True, allow_not_found=True))
        return sorted(info.path.removeprefix(f"{self.folder}/") for info in found if info.is_file)

    def ids(self):
        """As another engine sees them."""
        return sorted(pq.read_table(self.folder, filesystem=self.client, columns=["id"])["id"].to_pylist())

    def count(self, method, part):
        return sum(request.method == method and part in request.target for request in self.proxy.requests)

    def fail_every(self, nth):
        numbers = itertools.count()
        self.proxy.rule = lambda request: next(numbers) % nth == 0 and SLOW_DOWN


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("s3")) as (port, client), Proxy(port) as proxy:
        yield port, client, proxy


@pytest.fixture(scope="module")
def engine(store):
    server = Server("--threads", "2", **Lake(*store, "").environment)
    yield server
    server.stop()


@pytest.fixture
def lake(store, request):
    store[2].reset()
    return Lake(*store, request.node.name.replace("[", "-").rstrip("]"))


@pytest.fixture
def spark(engine):
    return engine.connect()


def numbers(spark, start, end, partitions=3):
    return spark.range(start, end).withColumn("p", F.col("id") % partitions).write.partitionBy("p")


def ids(spark, url):
    return sorted(row.id for row in spark.read.parquet(url).collect())


def is_completion(request):
    return request.method == "POST" and "uploadId" in request.target


def test_many_objects_take_a_request_each_despite_503s(spark, lake):
    lake.put({f"day={n % 100}/part-{n}.csv": b"%d\n" % n for n in range(1100)})
    frame = spark.read.schema("n int").csv(lake.url)
    assert tuple(frame.agg(F.sum("n"), F.count_distinct("day")).first()) == (sum(range(1100)), 100)
    assert lake.count("GET", "list-type") == 3 and len(lake.proxy.requests) < 1120
    assert lake.proxy.connection_count < 100
    lake.fail_every(7)
    assert frame.count() == 1100
    lake.proxy.reset()
    assert frame.where("day = 7").count() == 11 and len(lake.proxy.requests) < 30


def test_one_column_fetches_little_more_than_its_bytes(spark, lake):
    contents, total, column_bytes = wide_parquet()
    lake.put({"wide.parquet": contents})
    assert spark.read.parquet(lake.url).agg(F.sum("c3")).first()[0] == total
    assert column_bytes < lake.proxy.sent_bytes() < 1.1 * column_bytes
    assert lake.count("GET", "wide.parquet") == 3


def test_globs_and_schemes(spark, lake):
    names = ["a/x1.txt", "a/x2.txt", "a/y.txt", "a.b/x3.txt", "ab/c/x4.txt", "a/_hidden"]
    lake.put({name: name.encode() for name in names})
    for scheme, pattern, expected in [
        ("s3", "a", "a/x1.txt a/x2.txt a/y.txt"),
        ("s3n", "a/../a//y.txt", "a/y.txt"),
        ("S3A", "a/x?.txt", "a/x1.txt a/x2.txt"),
        ("s3a", "*/x*", "a.b/x3.txt a/x1.txt a/x2.txt"),
        ("s3a", "a*/c", "ab/c/x4.txt"),
        ("s3a", "{a/y.txt,ab/c,none}", "a/y.txt ab/c/x4.txt"),
    ]:
        found = spark.read.text(f"{scheme}://{lake.folder}/{pattern}").collect()
        assert sorted(row.value for row in found) == expected.split()
    for missing in [f"{lake.url}/a/x", f"{lake.url}/none/*", "s3a://no-such-bucket", "s3a://no-such-bucket/a"]:
        with pytest.raises(Exception, match=r"PATH_NOT_FOUND.*s3a://"):
            spark.read.text(missing).collect()


def test_odd_names(spark, lake):
    values = ["a b", "a+b", "100%", "%41", "x=y&z", "Île 日本", "<'q'>", "a/b", "..", "#?"]
    url = f"{lake.url}/o d+d%20=é"
    spark.createDataFrame(list(enumerate(values)), "id int, v string").write.partitionBy("v").parquet(url)
    assert [row.v for row in spark.read.parquet(url).sort("id").collect()] == values
    assert any(name.startswith("o d+d%20=é/v=a+b/part-") for name in lake.names())
    lake.put({"theirs/a b+c%2F=é.txt": b"x"})
    name = spark.read.text(f"{lake.url}/theirs").select(F.input_file_name()).first()[0]
    assert name == f"{lake.url}/theirs/a%20b+c%252F=é.txt"
    spark.range(2).write.mode("overwrite").parquet(url)
    assert ids(spark, url) == [0, 1] and not [name for name in lake.names() if "v=" in name]


def test_save_modes_despite_503s(spark, lake):
    lake.fail_every(4)
    numbers(spark, 0, 6).parquet(lake.url)
    with pytest.raises(Exception, match="PATH_ALREADY_EXISTS"):
        numbers(spark, 6, 9).parquet(lake.url)
    numbers(spark, 6, 9).mode("ignore").parquet(lake.url)
    numbers(spark, 6, 9).mode("append").parquet(lake.url)
    assert ids(spark, lake.url) == lake.ids() == list(range(9))
    numbers(spark, 30, 31).mode("overwrite").option("partitionOverwriteMode", "dynamic").parquet(lake.url)
    assert ids(spark, lake.url) == lake.ids() == [1, 2, 4, 5, 7, 8, 30]
    spark.read.parquet(lake.url).where("id > 5").write.mode("overwrite").parquet(lake.url)
    assert ids(spark, lake.url) == lake.ids() == [7, 8, 30]
    assert [name[:5] for name in lake.names()] == [".fire", "_SUCC", "part-"]


def test_overwriting_over_a_thousand_folders(spark, lake):
    lake.put({f"p={n}/old": b"" for n in range(1050)})
    spark.range(3).write.mode("overwrite").parquet(lake.url)
    assert ids(spark, lake.url) == lake.ids() == [0, 1, 2]


def test_a_large_file_goes_up_in_parts(spark, lake):
    lake.fail_every(3)
    frame = spark.range(2_500_000).select(F.xxhash64("id").alias("id"), F.xxhash64("id", "id").alias("other"))
    frame.write.parquet(lake.url)
    assert lake.count("PUT", "partNumber=5") >= 1
    totals = F.count("*"), F.bit_xor("id"), F.bit_xor("other")
    assert spark.read.parquet(lake.url).agg(*totals).first() == frame.agg(*totals).first()
    assert len(lake.ids()) == 2_500_000


def test_a_slow_store_holds_the_query_back(start_server, lake):
    spark = start_server("--memory-limit", "96MB", "--threads", "2", **lake.environment).connect()
    parts = itertools.count()
    lake.proxy.rule = lambda request: "partNumber" in request.target and next(parts) == 0 and time.sleep(2)
    spark.range(16_000_000).select(F.xxhash64("id").alias("id")).write.parquet(lake.url)
    assert spark.read.parquet(lake.url).count() == 16_000_000


def test_a_failed_query_aborts_its_uploads(spark, lake):
    numbers(spark, 0, 6).parquet(lake.url)
    before = lake.names()
    lake.proxy.reset()
    frame = spark.range(6_000_000).selectExpr("xxhash64(id) AS id", "1 / (id - 5999999) AS bad")
    with pytest.raises(Exception, match="DIVIDE_BY_ZERO"):
        frame.write.mode("overwrite").option("maxRecordsPerFile", 2_000_000).csv(lake.url)
    wait_until(lambda: lake.count("DELETE", "uploadId") == lake.count("POST", "uploads") >= 2)
    assert lake.names() == before


def test_a_write_that_fails_while_publishing_is_undone(spark, lake):
    def fail_to_write():
        lake.proxy.rule = lambda request: is_completion(request) and "p%3D2" in request.target and DENIED
        with pytest.raises(Exception, match=f"TASK_WRITE_FAILED.*{lake.url}.*403 AccessDenied"):
            numbers(spark, 10, 20).mode("overwrite").parquet(lake.url)
        lake.proxy.reset()

    fail_to_write()
    numbers(spark, 0, 6).parquet(lake.url)  # the path is still free
    fail_to_write()
    assert ids(spark, lake.url) == lake.ids() == list(range(6))


def test_a_write_that_is_cancelled_while_publishing_is_undone(spark, lake):
    numbers(spark, 0, 6).parquet(lake.url)
    before = lake.names()

    def interrupt(request):
        if is_completion(request):
            spark.interruptAll()

    lake.proxy.rule = interrupt
    with pytest.raises(Exception, match="OPERATION_CANCELED"):
        numbers(spark, 10, 110, partitions=100).mode("overwrite").parquet(lake.url)
    wait_until(lambda: lake.count("DELETE", "uploadId") >= 100 and lake.names() == before)
    assert ids(spark, lake.url) == list(range(6))


@pytest.mark.filterwarnings("ignore:.*RETRIES_EXCEEDED")
@pytest.mark.parametrize(("method", "survivors"), [("POST", range(6)), ("DELETE", range(10, 16))])
def test_a_write_that_is_killed_counts_wholly_or_not_at_all(spark, lake, method, survivors):
    numbers(spark, 0, 6).parquet(lake.url)
    doomed, before = Server(**lake.environment), lake.names()

    def kill_half_way(request):
        if request.method == method and "uploads" not in request.target and "p%3D2" in request.target:
            wait_until(lambda: lake.names() != before)
            doomed.process.kill()
            return SLOW_DOWN

    lake.proxy.rule = kill_half_way
    with pytest.raises(Exception, match="UNAVAILABLE"):
        numbers(doomed.connect(), 10, 16).mode("overwrite").parquet(lake.url)
    with pytest.raises(AssertionError, match="status -9"):
        doomed.stop()
    lake.proxy.reset()
    spark.conf.set("fs.s3a.access.key", READER_KEY_ID)
    spark.conf.set("fs.s3a.secret.key", SECRET)
    assert lake.ids() != ids(spark, lake.url) == ids(spark, f"{lake.url}*/p=*/*.parquet") == list(survivors)
    assert ids(spark, f"{lake.url}/p=1") == [n for n in survivors if n % 3 == 1]

    def an_hour_later(request):
        reply = lake.proxy.serve(request)
        reply.headers["Date"] = email.utils.formatdate(time.time() + 3600, usegmt=True)
        return reply

    lake.proxy.rule = an_hour_later
    spark.sql("RESET")
    numbers(spark, 20, 21).mode("append").parquet(lake.url)
    assert ids(spark, lake.url) == lake.ids() == [*survivors, 20]


def test_lost_replies_do_not_repeat_or_undo_a_write(spark, lake):
    numbers(spark, 0, 6).parquet(lake.url)
    seen = set()

    def lose_first_reply(request):
        if (is_completion(request) or request.method == "PUT") and (request.target, request.body) not in seen:
            seen.add((request.target, request.body))
            lake.proxy.serve(request)
            return SLOW_DOWN

    lake.proxy.rule = lose_first_reply
    numbers(spark, 10, 16).mode("overwrite").parquet(lake.url)
    assert ids(spark, lake.url) == lake.ids() == list(range(10, 16))


def test_a_reader_never_sees_a_mixture(engine, lake):
    def overwrite(session, first):
        for start in range(first, first + 500, 100):
            numbers(session, start, start + 8, partitions=8).mode("overwrite").parquet(lake.url)

    reader, seen = engine.connect(), []
    numbers(reader, 0, 8, partitions=8).parquet(lake.url)
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(overwrite, engine.connect(), first) for first in (1000, 2000)]
        while not all(writer.done() for writer in writers):
            try:
                seen.append(ids(reader, lake.url))
            except Exception as error:
                assert "FAILED_READ_FILE" in str(error)
        for writer in writers:
            writer.result()
    assert lake.ids()[0] in (1400, 2400)
    seen += [ids(reader, lake.url), lake.ids()]
    assert all(found == list(range(found[0], found[0] + 8)) for found in seen)


def test_a_write_during_a_listing_makes_it_start_again(engine, lake):
    reader, writer, once = engine.connect(), engine.connect(), threading.Lock()
    numbers(writer, 0, 6).parquet(lake.url)

    def overwrite_after_listing(request):
        if "list-type" in request.target and "max-keys" not in request.target and once.acquire(blocking=False):
            reply = lake.proxy.serve(request)
            numbers(writer, 10, 16).mode("overwrite").parquet(lake.url)
            return reply

    lake.proxy.rule = overwrite_after_listing
    assert ids(reader, lake.url) == list(range(10, 16))


def test_of_several_first_writers_one_wins(engine, lake):
    with ThreadPoolExecutor() as pool:
        writes = [pool.submit(numbers(engine.connect(), n, n + 3).parquet, lake.url) for n in (0, 10, 20, 30)]
    errors = [str(write.exception()) for write in writes if write.exception()]
    assert len(errors) == 3 and all("PATH_ALREADY_EXISTS" in error for error in errors)
    assert len(lake.ids()) == 3


def test_an_object_that_is_replaced_during_a_query_is_an_error(spark, lake):
    lake.put({"a.txt": b"old"})
    lake.proxy.rule = lambda request: request.target.endswith("a.txt") and lake.put({"a.txt": b"new"})
    with pytest.raises(Exception, match=r"a\.txt.*changed while"):
        spark.read.text(lake.url).collect()


@contextlib.contextmanager
def settings(spark, prefix, **values):
    for name, value in values.items():
        spark.conf.set(prefix + name.replace("_", "."), value)
    yield
    spark.sql("RESET")


def test_credentials(start_server, lake):
    lake.put({"a.txt": b"x"})
    spark = start_server(AWS_ENDPOINT_URL_S3=lake.proxy.url).connect()

    def error():
        with pytest.raises(Exception) as raised:
            spark.read.text(lake.url).count()
        return str(raised.value)

    assert "request was anonymous" in error()
    for prefix in ["fs.s3a.", "spark.hadoop.fs.s3a.", "spark.hadoop.fs.s3a.bucket.lake."]:
        with settings(spark, prefix, access_key=KEY_ID, secret_key=SECRET):
            assert spark.read.text(lake.url).count() == 1
    with settings(spark, "fs.s3a.bucket.other.", access_key=KEY_ID, secret_key=SECRET):
        assert "request was anonymous" in error()
    with settings(spark, "fs.s3a.", access_key=KEY_ID):
        assert "Only one of" in error()
    with settings(spark, "fs.s3a.", access_key="a\r\nHost: b", secret_key=SECRET):
        assert "control character" in error()
    with settings(spark, "fs.s3a.", encryption_algorithm="SSE-KMS"):
        assert "fs.s3a.encryption.algorithm is not supported" in error()
    with settings(spark, "fs.s3a.", access_key=KEY_ID, secret_key="hunter2"):
        assert "403" in error() and "anonymous" not in error()
        echoed = spark.sql("SET fs.s3a.session.token=hunter3").collect()
        lake.proxy.rule = lambda request: s3_error(400, "InvalidToken", request.headers["x-amz-security-token"])
        shown = f"{error()} {echoed} {spark.sql('SET').collect()}"
        assert lake.proxy.requests[-1].headers["x-amz-security-token"] == "hunter3"
        assert "hunter" not in shown and KEY_ID not in shown
    with pytest.raises(Exception, match=r"An option.*fs\.s3a\.secret\.key"):
        spark.read.option("fs.s3a.secret.key", SECRET).text(lake.url).count()


def test_a_profile_and_a_private_certificate(start_server, lake, tmp_path):
    lake.put({"a.txt": b"x"})
    certificate = make_certificate(tmp_path)
    with Proxy(lake.port, certificate) as secure:
        (tmp_path / "config").write_text(f"[profile work]\nregion = eu-west-1\nendpoint_url = {secure.url}\n")
        keys = f"aws_access_key_id={KEY_ID}\r\n# a comment\naws_secret_access_key = {SECRET}"
        (tmp_path / "keys").write_text(f"[default]\naws_access_key_id = no\n[work]\n{keys}")
        files = {"AWS_CONFIG_FILE": str(tmp_path / "config"), "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "keys")}
        files.update(AWS_PROFILE="work", AWS_ENDPOINT_URL=secure.url)
        with pytest.raises(Exception, match="certificate"):
            start_server(**files).connect().read.text(lake.url).count()
        assert start_server(**files, AWS_CA_BUNDLE=certificate).connect().read.text(lake.url).count() == 1
        assert "/eu-west-1/s3/" in secure.requests[-1].headers["Authorization"]


def test_the_region_is_learnt_from_the_store(spark, lake):
    lake.put({"a.txt": b"x"})
    moved = Reply(301, {"x-amz-bucket-region": "ap-south-1"})
    lake.proxy.rule = lambda request: "/ap-south-1/" not in request.headers["Authorization"] and moved
    assert spark.read.text(lake.url).count() == 1


def test_retries_end(spark, lake):
    spark.conf.set("fs.s3a.retry.limit", "2")
    lake.fail_every(1)
    with pytest.raises(Exception, match=f"{lake.url}.*503"):
        spark.read.text(lake.url).count()
    assert len(lake.proxy.requests) == 3


def test_a_script_sets_the_hadoop_configuration(run_job, lake):
    script = """
        import sys
        from pyspark.sql import SparkSession

        spark = SparkSession.builder.config("spark.hadoop.fs.s3a.endpoint", sys.argv[1]).getOrCreate()
        spark.sparkContext._jsc.hadoopConfiguration().set("fs.s3a.access.key", sys.argv[2])
        spark._jsc.hadoopConfiguration().set("fs.s3a.secret.key", sys.argv[3])
        spark.range(5).write.parquet(sys.argv[4])
        print(spark.read.parquet(sys.argv[4]).count())
    """
    finished = run_job(script, lake.proxy.url, KEY_ID, SECRET, lake.url, AWS_ENDPOINT_URL=lake.proxy.url)
    assert finished.stdout == "5\n" and lake.ids() == list(range(5))


def test_a_delta_table_goes_through_every_operation_despite_503s(spark, lake, tmp_path):
    lake.fail_every(101)
    for name, step in STEPS.items():
        assert step(spark, lake.url) == step(spark, str(tmp_path)), name
        remote, local = (rows_of(spark.read.format("delta").load(path)) for path in (lake.url, str(tmp_path)))
        assert remote == local, name


def test_delta_writers_lose_no_commit(engine, lake):
    def append(session, first):
        for id in range(first, 24, 2):
            session.range(id, id + 1).write.format("delta").mode("append").save(lake.url)

    def lose_some_replies(request):
        if request.headers["If-None-Match"] == "*" and next(puts) % 3 == 0:
            lake.proxy.serve(request)
            return SLOW_DOWN

    puts, lake.proxy.rule = itertools.count(), lose_some_replies
    sessions = [engine.connect(), engine.connect()]
    with ThreadPoolExecutor() as pool:
        list(pool.map(append, sessions, [0, 1]))
    assert sorted(row.id for row in sessions[0].read.format("delta").load(lake.url).collect()) == list(range(24))
    assert f"_delta_log/{20:020}.checkpoint.parquet" in lake.names()


def test_a_warehouse_in_a_bucket(run_job, lake, tmp_path):
    job = f"""
        from pyspark.sql import SparkSession

        spark = SparkSession.builder.config("spark.sql.warehouse.dir", "{lake.url}").getOrCreate()
        spark.sql("CREATE DATABASE d")
        spark.sql("CREATE TABLE d.t AS SELECT 'replaced' AS a")
        spark.sql("CREATE OR REPLACE TABLE d.t PARTITIONED BY (p) AS SELECT id, id % 3 AS p FROM range(6)")
        spark.sql("INSERT OVERWRITE d.t PARTITION (p = 0) SELECT 1 WHERE false")
        spark.sql("ALTER TABLE d.t DROP PARTITION (p = 1)")
        spark.sql("ALTER TABLE d.t RENAME TO u")
        spark.sql("INSERT INTO d.u VALUES (9, 9)")
        spark.sql("MSCK REPAIR TABLE d.u")
        print(sorted(row.id for row in spark.table("d.u").collect()))
        spark.sql("DROP DATABASE d CASCADE")
    """
    assert run_job(job, **lake.environment).stdout == "[2, 5, 9]\n"
    assert lake.names() == [] and any(tmp_path.glob("spark-warehouse/*.sqlite"))


def test_the_pipeline_runs_on_over_a_thousand_objects_despite_503s(run_job, lake, tmp_path):
    report, rows = make_input(tmp_path / "raw", 1104)
    lake.put({f"raw/{path.name}": path.read_bytes() for path in (tmp_path / "raw").iterdir()})
    lake.fail_every(7)
    on_s3 = run_job(PIPELINE, f"{lake.url}/raw", f"{lake.url}/out", **lake.environment)
    assert on_s3.stdout.splitlines() == run_job(PIPELINE, "raw", "out").stdout.splitlines() == report
    assert lake.count("GET", ".gz") > 1104 and lake.count("GET", "continuation-token") > 0
    pyarrow.fs.copy_files(f"{lake.folder}/out/daily", str(tmp_path / "copy"), source_filesystem=lake.client)
    assert table_rows(tmp_path / "copy") == table_rows(tmp_path / "out/daily") == rows


def test_a_clusters_tasks_upload_and_its_driver_commits(start_server, lake, tmp_path):
    python = python_with_bridge(tmp_path, BINARY)
    spark = start_server("--master", "spark://simulated", FIRESTEEL_PYTHON=python, **lake.environment).connect()
    spark.conf.set("spark.firesteel.cluster.taskBytes", "0")
    spark.range(0, 9000, 1, 3).write.parquet(lake.url)
    assert lake.ids() == ids(spark, lake.url) == list(range(9000))
    before = lake.names()
    assert sum(name.endswith(".parquet") for name in before) == 3
    with pytest.raises(Exception, match="DIVIDE_BY_ZERO"):
        spark.range(0, 9000, 1, 3).selectExpr("1 div (id - 8999) AS id").write.mode("overwrite").parquet(lake.url)
    assert lake.names() == before
    table = f"{lake.url}-delta"
    spark.read.parquet(lake.url).write.save(table, "delta")
    spark.sql(f"DELETE FROM delta.`{table}` WHERE id % 3 = 0")
    assert spark.read.load(table, "delta").groupBy(F.col("id") % 3).count().sort("count").collect()[0][1] == 3000
    assert spark.read.load(table, "delta").count() == 6000
