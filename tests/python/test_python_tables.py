"""Python table functions. The expected values are Spark's."""

import dataclasses

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyspark.errors import AnalysisException, ParseException, PythonException
from pyspark.sql import functions as F
from pyspark.sql.types import StructType
from pyspark.sql.udtf import (
    AnalyzeResult,
    OrderingColumn,
    PartitioningColumn,
    SelectedColumn,
    SkipRestOfInputTableException,
)


def rows(frame):
    return [tuple(row) for row in frame.collect()]


@pytest.mark.parametrize("use_arrow", [False, True])
def test_calls_and_lateral_joins(spark, use_arrow):
    @F.udtf(returnType="i int, word string", useArrow=use_arrow)
    class Words:
        def eval(self, text, limit=9):
            yield from enumerate(text.split()[:limit])

    assert rows(Words(F.lit("a b c"), limit=F.lit(2))) == [(0, "a"), (1, "b")]
    spark.udtf.register("words", Words)
    assert rows(spark.sql("SELECT word FROM words((SELECT 'x y'), limit => 1)")) == [("x",)]
    texts = spark.createDataFrame([(1, "a b"), (2, ""), (3, "c")], "id int, text string")
    assert rows(texts.lateralJoin(Words(F.col("text").outer())).drop("text")) == [(1, 0, "a"), (1, 1, "b"), (3, 0, "c")]
    joined = "SELECT t.id, w.b FROM {t} t JOIN LATERAL words(text) w(a, b) ON a < id - 1"
    assert rows(spark.sql(joined, t=texts)) == [(3, "c")]
    many = "SELECT count(*), sum(id * i) FROM range(20000), LATERAL words(repeat(id || ' ', id % 3)) WHERE word = id"
    assert rows(spark.sql(many)) == [(19_999, sum(range(2, 20_000, 3)))]


def test_outer_columns_and_filters(spark):
    class Inverse:
        def eval(self, number):
            if number != 3:
                yield (6 // number,)

    spark.udtf.register("inverse", F.udtf(Inverse, returnType="a int").asDeterministic())
    spark.udtf.register("unsteady", F.udtf(Inverse, returnType="a int"))
    assert rows(spark.sql("SELECT a FROM range(4), LATERAL inverse(id) WHERE id > 0")) == [(6,), (3,)]
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        spark.sql("SELECT a FROM range(4), LATERAL unsteady(id) WHERE id > 0").collect()
    left = spark.sql("SELECT * FROM range(1, 4) LEFT JOIN LATERAL inverse(id) ON a > 3 ORDER BY id")
    assert rows(left) == [(1, 6), (2, None), (3, None)]


def test_table_arguments(spark):
    @F.udtf(returnType="ids string")
    class Listed:
        def __init__(self):
            self.ids = []

        def eval(self, row, most):
            self.ids.append(row.id)
            if len(self.ids) == most:
                raise SkipRestOfInputTableException()

        def terminate(self):
            yield (str(self.ids),)

    spark.udtf.register("listed", Listed)
    spark.range(0, 6, 1, 2).createTempView("t")

    def listed(arguments):
        return [row.ids for row in spark.sql(f"SELECT * FROM listed({arguments})").collect()]

    assert listed("TABLE(t), 9") == ["[0, 1, 2]", "[3, 4, 5]"]
    assert listed("TABLE(t) PARTITION BY id % 2 ORDER BY (id DESC), 2") == ["[4, 2]", "[5, 3]"]
    assert listed("most => 9, row => TABLE(SELECT * FROM t WHERE id > 1) WITH SINGLE PARTITION") == ["[2, 3, 4, 5]"]
    many = listed("TABLE(SELECT * FROM range(30000)) PARTITION BY (id % 300) ORDER BY (id DESC), 0")
    assert many == [str(list(range(29_700 + key, -1, -300))) for key in range(300)]
    assert listed("TABLE(t) WITH SINGLE PARTITION ORDER BY (id DESC), 0") == ["[5, 4, 3, 2, 1, 0]"]
    table = spark.range(4).asTable().partitionBy(F.col("id") > 0).orderBy("id")
    assert rows(Listed(table, F.lit(9))) == [("[0]",), ("[1, 2, 3]",)]
    with pytest.raises(AnalysisException, match="TOO_MANY_TABLE_ARGUMENTS"):
        listed("TABLE(t), TABLE(t)")
    with pytest.raises(ParseException, match="parentheses"):
        listed("TABLE(t) PARTITION BY id, 2")


def test_analyze_chooses_the_schema_and_the_partitions(spark):
    @dataclasses.dataclass
    class Plan(AnalyzeResult):
        step: int = 0

    @F.udtf
    class Last:
        def __init__(self, plan):
            self.step = plan.step

        @staticmethod
        def analyze(name, table):
            assert table.isTable and name.isConstantExpression
            return Plan(
                StructType().add(name.value, table.dataType[0].dataType),
                partitionBy=[PartitioningColumn("id % 2")],
                orderBy=[OrderingColumn("id", ascending=False)],
                select=[SelectedColumn("id * 10", "tens")],
                step=1,
            )

        def eval(self, name, row):
            self.last = row.tens

        def terminate(self):
            yield (self.last + self.step,)

    frame = Last(F.lit("least"), spark.range(6).asTable())
    assert (frame.dtypes, rows(frame)) == ([("least", "bigint")], [(1,), (11,)])
    with pytest.raises(AnalysisException, match="FAILED_TO_ANALYZE_IN_PYTHON"):
        Last(F.lit("least"), F.lit(1)).collect()


def test_an_arrow_table_function(spark):
    @F.arrow_udtf(returnType="n int")
    class Total:
        def eval(self, batch, extra):
            yield pa.table({"n": [pc.sum(pc.add(batch["id"], extra)).as_py()]})

    assert rows(Total(spark.range(0, 4, 1, 1).asTable(), F.lit(1))) == [(10,)]


@pytest.mark.parametrize(
    ("method", "condition"),
    [
        (lambda self: 1, "UDTF_RETURN_NOT_ITERABLE"),
        (lambda self: [1], "UDTF_INVALID_OUTPUT_ROW_TYPE"),
        (lambda self: [(1, 2)], "UDTF_RETURN_SCHEMA_MISMATCH"),
        (lambda self: 1 / 0, "UDTF_EXEC_ERROR.*'eval' method: division by zero"),
    ],
)
def test_wrong_results(spark, method, condition):
    with pytest.raises(PythonException, match=condition):
        F.udtf(type("Wrong", (), {"eval": method}), returnType="a int")().collect()
