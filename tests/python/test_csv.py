"""CSV files. The expected rows are Spark's."""

import datetime as dt
import gzip
from decimal import Decimal

import pyarrow as pa
import pytest
from pyspark.errors import AnalysisException, PySparkException


@pytest.fixture
def read(spark, tmp_path):
    def read(content, schema=None, name="data.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return spark.read.options(**options).csv(str(tmp_path / name), schema=schema)

    return read


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("\ufeffa,b\r\n\r\n  \nc,\rd", {}, [("a", "b"), ("c", None), ("d", None)]),
        ('"a,b","c\\"d","e""f",5" disk,"open,end', {}, [("a,b", 'c"d', '"e""f"', '5" disk', "open,end")]),
        ('"e""f",""', {"escape": '"'}, [('e"f', None)]),
        ('NA,"",,"NA"', {"nullValue": "NA"}, [(None, "", None, None)]),
        ('"a",b', {"quote": ""}, [('"a"', "b")]),
        ("a||b|c||\n", {"sep": "||"}, [("a", "b|c", None)]),
        ("a\tb", {"sep": "\\t"}, [("a", "b")]),
        ("#a,b\n #c", {"comment": "#"}, [(" #c",)]),
        (' a , " b "', {"ignoreLeadingWhiteSpace": True}, [("a ", " b ")]),
        (" a , b ", {"ignoreTrailingWhiteSpace": True}, [(" a", " b")]),
        ('a,"x\r\ny"\r\nb,c\r\n', {"multiLine": True}, [("a", "x\ny"), ("b", "c")]),
        (b"caf\xe9,\xc3\xa9", {}, [("caf\ufffd", "é")]),
    ],
)
def test_dialects(read, text, options, rows):
    assert read(text, **options).collect() == rows


def test_header_names(read):
    frame = read("\nid,,Name,name, x ,id\n1,2,3,4,5,6\n", header=True)
    assert frame.columns == ["id0", "_c1", "Name2", "name3", " x ", "id5"]
    assert frame.count() == 1
    assert read("").columns == []


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("1", "", "int"),
        ("1", "3000000000", "bigint"),
        ("1", "1" * 24, "decimal(24,0)"),
        ("1", "1e3", "double"),
        (" 1", "-Inf", "double"),
        ("inf", "1", "string"),
        ("TRUE", "false", "boolean"),
        ("true", "1", "string"),
        ("2024-01-31", "2024-02-29", "date"),
        ("2024-01-31", "2024-02-29T10:00:00Z", "timestamp"),
        ("2024-1-1", "2024-1-2", "timestamp"),
        ("1", "2024-01-31", "string"),
        ("", "", "string"),
    ],
)
def test_inference(read, first, second, kind):
    assert read(f"n,v\n1,{first}\n2,{second}\n", header=True, inferSchema=True).dtypes == [("n", "int"), ("v", kind)]


def test_values_follow_java(read):
    schema = (
        "a int, b int, c byte, d decimal(8,2), e boolean, f date, g timestamp_ntz, h timestamp_ntz, i float, j binary"
    )
    frame = read('+1, 1,300,"1,000.555",yes,2024-1-5 x,2024-01-05T01:02,2024-01-05T01:02:03Z, 1.5f,ab', schema)
    day, time = dt.date(2024, 1, 5), dt.datetime(2024, 1, 5, 1, 2)
    assert frame.collect() == [(1, None, None, Decimal("1000.56"), None, day, time, None, 1.5, b"ab")]


RAGGED = "1,2\nx,3\n4\n5,6,7\n"


def test_permissive(read):
    assert read(RAGGED, "a int, b int").collect() == [(1, 2), (None, 3), (4, None), (5, 6)]
    frame = read(RAGGED, "a int, _corrupt_record string, b int")
    assert frame.collect() == [(1, None, 2), (None, "x,3", 3), (4, "4", None), (5, "5,6,7", 6)]


def test_only_the_columns_read_make_a_record_malformed(read):
    frame = read(RAGGED, "a int, b int", mode="DROPMALFORMED")
    assert frame.collect() == [(1, 2)]
    assert frame.select("b").collect() == [(2,), (3,), (None,), (6,)]
    assert frame.count() == 4
    assert read(RAGGED, "a int, b int", mode="DROPMALFORMED", multiLine=True).count() == 2


def test_fail_fast(read):
    with pytest.raises(
        PySparkException, match=r"FAILED_READ_FILE.*data\.csv.*Line 2 has no INT in the column `a`.*x,3"
    ):
        read(RAGGED, "a int, b int", mode="FAILFAST").collect()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("shift", range(3))
def test_a_large_file_loses_no_line_where_it_is_split(read, line_end, shift):
    # Lines of 32 bytes, so a split falls just before, inside and just after a line end.
    count, text = 300_000, "x" * (24 - len(line_end))
    lines = ["n," + "t" * (30 + shift - len(line_end)), *(f"{n:07},{text}" for n in range(count))]
    frame = read(line_end.join(lines), header=True, inferSchema=True)
    assert frame.select("n").toArrow()["n"].to_pylist() == list(range(count))


def test_a_record_longer_than_a_split(read):
    text = "x" * 9_000_000
    assert read(f"1,a\n2,{text}\n3,b\n", "n int, text string").collect() == [(1, "a"), (2, text), (3, "b")]


def test_compressed(read):
    text = b"".join(b"%d\n" % (n * 7919 % 1_000_003) for n in range(200_000))
    expected = [int(line) for line in text.split()]
    members = gzip.compress(text[:1001], 1) + gzip.compress(text[1001:], 1)
    for name, content in [("a.csv.gz", members), ("a.csv.zst", pa.compress(text, "zstd", asbytes=True))]:
        assert read(content, "n int", name).toArrow()["n"].to_pylist() == expected
        with pytest.raises(PySparkException, match=f"FAILED_READ_FILE.*{name}.*cut short"):
            read(content[:-3], "n int", name).count()


@pytest.mark.parametrize(
    ("key", "value"), [("singleVariantColumn", "v"), ("unescapedQuoteHandling", "BACK_TO_DELIMITER")]
)
def test_an_option_that_we_lack_is_named(read, key, value):
    with pytest.raises(PySparkException, match=f"UNSUPPORTED_BY_FIRESTEEL.*{key}"):
        read("a", **{key: value}).collect()


def test_bad_requests(read):
    with pytest.raises(AnalysisException, match="UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"):
        read("1", "a array<int>").collect()
    with pytest.raises(PySparkException, match="header"):
        read("1", header="yes").collect()


def test_dates_and_times_follow_their_patterns(read):
    options = {"dateFormat": "d/M/yyyy", "timestampFormat": "dd.MM.yyyy hh:mm a", "timestampNTZFormat": "yyyyMMddHH"}
    text = "3/2/2024,03.02.2024 01:30 PM,2024020313\n"
    expected = (dt.date(2024, 2, 3), dt.datetime(2024, 2, 3, 13, 30), dt.datetime(2024, 2, 3, 13))
    typed = read(text + "2024-02-03,2024-02-03 13:30:00,x\n", "a date, b timestamp, c timestamp_ntz", **options)
    assert typed.collect() == [expected, (None, None, None)]
    assert [kind for _, kind in read(text, inferSchema=True, **options).dtypes] == ["date", "timestamp", "int"]
    assert read("3/2/2024\n2024-02-03 13:30:00", inferSchema=True, dateFormat="d/M/yyyy").dtypes == [("_c0", "string")]
