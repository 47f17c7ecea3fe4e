"""Reading https:// and http:// URLs."""

import gzip
import io
import itertools
import threading

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

from conftest import Server
from loopback import HOST, FileServer, Reply, free_ports, make_certificate
from processes import wait_until

CSV = b"a,b\n1,x\n2,y\n"


@pytest.fixture(scope="module")
def site_and_engine(tmp_path_factory):
    certificate = make_certificate(tmp_path_factory.mktemp("tls"))
    engine = Server("--threads", "2", SSL_CERT_FILE=certificate, CURL_CA_BUNDLE=certificate)
    with FileServer(certificate) as site:
        yield site, engine
    engine.stop()


@pytest.fixture
def site(site_and_engine):
    site_and_engine[0].reset()
    site_and_engine[0].files["/a.csv"] = CSV
    return site_and_engine[0]


@pytest.fixture
def spark(site_and_engine):
    return site_and_engine[1].connect()


def rows(spark, url, **options):
    return [tuple(row) for row in spark.read.csv(url, header=True, **options).collect()]


def wide_parquet():
    """A file of ten columns, the sum of `c3`, and the bytes that it takes."""
    values = np.random.default_rng(1).integers(0, 1 << 40, (10, 400_000))
    out = io.BytesIO()
    table = pa.table({f"c{i}": column for i, column in enumerate(values)})
    pq.write_table(table, out, row_group_size=200_000, data_page_size=16_000, use_dictionary=False)
    metadata = pq.read_metadata(out)
    column_bytes = sum(metadata.row_group(i).column(3).total_compressed_size for i in range(2))
    return out.getvalue(), int(values[3].sum()), column_bytes


def test_one_column_fetches_little_more_than_its_bytes(spark, site):
    site.files["/wide.parquet"], total, column_bytes = wide_parquet()
    assert spark.sql(f"SELECT sum(c3) FROM parquet.`{site.url}/wide.parquet`").first()[0] == total
    assert column_bytes < site.sent_bytes() < 1.1 * column_bytes
    assert len(site.requests) <= 6


@pytest.mark.parametrize("name", ["numbers.csv", "numbers.csv.gz"])
def test_a_large_text_file_is_fetched_once_in_large_ranges(spark, site, name):
    values = np.random.default_rng(2).integers(0, 1 << 40, 1_500_000)
    text = "\n".join(map(str, values.tolist())).encode()
    contents = site.files[f"/{name}"] = gzip.compress(text, 1) if name.endswith(".gz") else text
    frame = spark.read.schema("n long").csv(f"{site.url}/{name}")
    assert tuple(frame.agg(F.count("*"), F.sum("n")).first()) == (len(values), values.sum())
    assert site.sent_bytes() < 1.05 * len(contents) and len(site.requests) < 16


def test_connections_are_reused(spark, site):
    for _ in range(10):
        assert rows(spark, f"{site.url}/a.csv") == [("1", "x"), ("2", "y")]
    assert site.connection_count <= 2 and len(site.requests) >= 20


def test_a_server_without_ranges_sends_the_file_once(spark, site):
    site.serves_ranges = False
    assert len(rows(spark, f"{site.url}/a.csv", inferSchema=True)) == 2
    assert site.sent_bytes() == len(CSV)


def test_names_redirects_and_empty_files(spark, site):
    site.files.update({"/caf%C3%A9%20+%25.csv": CSV, "/empty.csv": b""})
    site.rule = lambda request: request.target == "/moved.csv" and Reply(302, {"Location": "/a.csv"})
    assert len(rows(spark, [f"{site.url}/café +%25.csv", f"{site.url}/moved.csv", f"{site.url}/empty.csv"])) == 4
    assert spark.read.text(f"{site.url}/a.csv").select(F.input_file_name()).first()[0] == f"{site.url}/a.csv"
    with pytest.raises(Exception, match=f"PATH_NOT_FOUND.*{site.url}/none.csv"):
        rows(spark, f"{site.url}/none.csv")


def test_passing_trouble_is_retried(spark, site):
    cut = Reply(206, {}, CSV, is_cut=True)
    troubles = itertools.cycle([Reply(503, {}), cut, None, Reply(429, {}), Reply(0, {}, is_cut=True), None])
    site.rule = lambda request: next(troubles)
    assert rows(spark, f"{site.url}/a.csv") == [("1", "x"), ("2", "y")]


def test_a_file_that_changes_is_an_error_that_no_option_ignores(spark, site):
    site.rule = lambda request: site.files.update({"/a.csv": CSV.replace(b"1", b"%d" % len(site.requests))})
    with pytest.raises(Exception, match=r"a\.csv.*changed while"):
        spark.read.option("ignoreCorruptFiles", True).text(f"{site.url}/a.csv").collect()


def test_tls_is_verified(spark, site, tmp_path):
    with FileServer(make_certificate(tmp_path)) as stranger, FileServer() as plain:
        stranger.files = plain.files = site.files
        with pytest.raises(Exception, match="certificate"):
            rows(spark, f"{stranger.url}/a.csv")
        site.rule = lambda request: Reply(302, {"Location": f"{plain.url}/a.csv"})
        with pytest.raises(Exception, match="protocol"):
            rows(spark, f"{site.url}/a.csv")
        assert not stranger.requests and not plain.requests
        assert len(rows(spark, f"{plain.url}/a.csv")) == 2


def test_user_info_and_queries_are_sent_and_never_shown(spark, site):
    url = site.url.replace("//", "//ann:hunter2@") + "/a.csv?signature=hunter2"
    assert spark.sql(f"SELECT sum(a) FROM '{url}'").first()[0] == 3
    assert {(request.target, request.headers["Authorization"]) for request in site.requests} == {
        ("/a.csv?signature=hunter2", "Basic YW5uOmh1bnRlcjI=")
    }
    frame = spark.read.csv(url)
    spark.sql(f"CREATE TEMP VIEW signed USING csv OPTIONS (path '{url}')")
    shown = [
        frame._explain_string(extended=True),
        frame.inputFiles(),
        frame.select(F.input_file_name(), "_metadata").collect(),
        spark.sql(f"EXPLAIN EXTENDED SELECT * FROM csv.`{url}`").collect(),
        spark.sql("DESCRIBE EXTENDED signed").collect(),
        spark.sql(f"SET my.source={url}").collect(),
        spark.sql("SET").collect(),
    ]
    closed = url.replace(site.url.partition("//")[2], f"{HOST}:{free_ports(1)[0]}")
    for action in [
        lambda: spark.read.parquet(url).collect(),
        lambda: spark.read.option("basePath", url).csv(f"{site.url}/a.csv").collect(),
        lambda: spark.sql(f"SELECT nothing FROM csv.`{url}`").collect(),
        lambda: spark.sql(f"SELECT * FROM nothing.`{url}`").collect(),
        lambda: rows(spark, url.replace("a.csv", "none.csv")),
        lambda: rows(spark, closed),
        lambda: rows(spark, "s3a://ann:hunter2/x@lake/a.csv"),
        lambda: frame.write.csv(url.replace("a.csv", "out")),
    ]:
        with pytest.raises(Exception) as error:
            action()
        shown.append(error.value)
    assert not [item for item in map(str, shown) if "hunter2" in item]


def test_a_table_does_not_store_the_secrets_of_its_url(spark, site, tmp_path):
    url = f"{site.url}/a.csv?signature=hunter2"
    spark.conf.set("spark.sql.warehouse.dir", str(tmp_path))
    for name, place in [("t", f"LOCATION '{url}'"), ("u", f"OPTIONS (path '{url}')")]:
        spark.sql(f"CREATE TABLE {name} USING csv {place}")
        assert spark.table(name).count() == 3
        for command in ["DESCRIBE EXTENDED", "SHOW CREATE TABLE", "EXPLAIN EXTENDED TABLE"]:
            assert "hunter2" not in str(spark.sql(f"{command} {name}").collect())
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"a.csv" in stored and b"hunter2" not in stored


def test_waiting_holds_no_core_and_can_be_cancelled(site_and_engine, site):
    release, errors = threading.Event(), []
    site.rule = lambda request: release.wait(60) and None

    def read(session):
        with pytest.raises(Exception) as error:
            rows(session, f"{site.url}/a.csv")
        errors.append(str(error.value))

    sessions = [site_and_engine[1].connect() for _ in range(4)]
    for session in sessions[1:]:
        threading.Thread(target=read, args=[session]).start()
    wait_until(lambda: len(site.requests) == 3)
    assert sessions[0].range(10).count() == 10
    for session in sessions[1:]:
        session.interruptAll()
    wait_until(lambda: len(errors) == 3, seconds=30)
    release.set()
    assert all("OPERATION_CANCELED" in error for error in errors)


def test_libcurl_is_loaded_only_for_a_remote_file(start_server):
    server = start_server()
    spark = server.connect()
    with FileServer() as plain, open(f"/proc/{server.process.pid}/maps") as maps:
        plain.files["/a.csv"] = CSV
        assert spark.range(3).count() == 3 and "libcurl" not in maps.read()
        maps.seek(0)
        assert len(rows(spark, f"{plain.url}/a.csv")) == 2 and "libcurl" in maps.read()
