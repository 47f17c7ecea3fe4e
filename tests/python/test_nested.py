"""Nested types where SQL text cannot reach. Every expectation holds on Spark 4.1.2."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F
from pyspark.sql.types import VariantVal


@pytest.fixture
def structs(spark):
    return spark.createDataFrame([((1, (2, 3)),), ((4, None),), (None,)], "s struct<a: int, t: struct<b: int, c: int>>")


@pytest.mark.parametrize(
    ("edit", "name", "values"),
    [
        (
            lambda s: s.withField("A", F.lit("x")),
            "update_fields(s, WithField(x))",
            ['{"A":"x","t":{"b":2,"c":3}}', '{"A":"x"}', None],
        ),
        (
            lambda s: s.withField("t.d", s.a),
            "update_fields(s, WithField(update_fields(s.t, WithField(s.a))))",
            ['{"a":1,"t":{"b":2,"c":3,"d":1}}', '{"a":4}', None],
        ),
        (
            lambda s: s.dropFields("t.b"),
            "update_fields(s, WithField(update_fields(s.t, dropfield())))",
            ['{"a":1,"t":{"c":3}}', '{"a":4}', None],
        ),
        (lambda s: s.dropFields("T"), "update_fields(s, dropfield())", ['{"a":1}', '{"a":4}', None]),
    ],
)
def test_editing_a_struct(structs, edit, name, values):
    edited = edit(F.col("s"))
    assert structs.select(edited).columns == [name]
    assert [row[0] for row in structs.select(F.to_json(edited)).collect()] == values


@pytest.mark.parametrize(
    ("edit", "condition"),
    [
        (lambda s: s.dropFields("a", "t"), "DATATYPE_MISMATCH.CANNOT_DROP_ALL_FIELDS"),
        (lambda s: s.withField("nope.x", F.lit(1)), "FIELD_NOT_FOUND"),
        (lambda s: s.withField("a.x", F.lit(1)), "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE"),
        (
            lambda s: F.transform(F.array(s.a), lambda x: F.udf(lambda value: value)(x)),
            "UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_PYTHON_UDF",
        ),
    ],
)
def test_bad_expressions(structs, edit, condition):
    with pytest.raises(PySparkException) as raised:
        structs.select(edit(F.col("s"))).collect()
    assert raised.value.getCondition() == condition


def test_lambdas_over_batches_of_a_file(spark, tmp_path):
    words = ["ash", None, "a word of some length"]
    rows = [{"id": i, "word": words[i % 3], "a": None if i % 11 == 0 else list(range(i % 7))} for i in range(20_000)]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "t.parquet")
    frame = spark.read.parquet(str(tmp_path / "t.parquet")).where("id % 5 > 0")
    result = frame.select(
        F.transform("a", lambda x: F.length(F.upper("word")) + x),
        F.aggregate("a", "id", lambda total, x: total + F.size(F.filter("a", lambda y: y > x))),
        F.array_sort("a", lambda x, y: (y - x).cast("int")),
        F.create_map(F.lit("ash"), "a")[F.col("word")],
    ).orderBy("id")

    def expected(id, word, a):
        if a is None:
            return (None,) * 4
        return [word and len(word) + x for x in a], id + sum(a), a[::-1], a if word == "ash" else None

    assert result.collect() == [expected(**row) for row in rows if row["id"] % 5]


def test_variants_have_sparks_bytes(spark):
    (value,) = spark.sql("""SELECT parse_json('{"b":[300,1.5],"a":"x"}')""").first()
    assert value.value.hex() == "020201000e00100302000309102c0120010f0000000578"
    assert value.metadata.hex() == "01020001026261"


def test_variants_from_the_client(spark):
    good = VariantVal.parseJson('{"a":[1,"x"]}')
    frame = spark.createDataFrame([(good,)], "v variant")
    assert frame.select(F.variant_get("v", "$.a[1]", "string"), F.to_json("v")).first() == ("x", '{"a":[1,"x"]}')
    cut = spark.createDataFrame([(VariantVal(good.value[:5], good.metadata),)], "v variant")
    with pytest.raises(PySparkException, match="MALFORMED_VARIANT"):
        cut.select(F.to_json("v")).collect()
