"""Moving two million rows to pandas, and from it."""

from functools import cache
from pathlib import Path
from typing import Any

from bench.queries import Form, build, from_forms, query, select
from bench.tables import label, scaled, uniform, write_table
from bench.workload import Api, Rows, Suite, Workload

ROW_COUNT = 2_000_000
TO_PANDAS = {"pyspark": "toPandas", "duckdb": "df", "polars": "to_pandas", "datafusion": "to_pandas"}
COLUMNS = {"numbers": ["id", "quantity", "price"], "mixed": ["id", "price", "name", "placed"]}


def generate(folder: Path, scale: float) -> None:
    columns = {
        "id": "i",
        "quantity": uniform(50, 1),
        "price": f"{uniform(10**6, 2)} / 100",
        "name": label(uniform(100_000, 3)),
        "placed": f"TIMESTAMP '2024-01-01' + to_seconds({uniform(10**7, 4)})",
    }
    write_table(folder / "orders.parquet", scaled(ROW_COUNT, scale), columns)


def to_pandas(api: Api, form: Form, session: Any, folder: Path) -> Rows:
    frame = build(api, form, session, folder)
    frame = getattr(frame.collect() if api == "polars" else frame, TO_PANDAS[api])()
    # Only what costs little beside the transfer: two sums, and one whole row.
    last = frame.iloc[frame["id"].argmax()]
    return [[len(frame), int(frame["id"].sum()), float(frame["price"].sum()), *map(str, last)]]


@cache
def _pandas_frame(folder: Path, kind: str) -> Any:
    """The run that warms up pays for it."""
    import pandas

    return pandas.read_parquet(folder / "orders.parquet", columns=COLUMNS[kind])


def from_pandas(kind: str) -> Workload:
    totals = [f"max({column})" if column in ("name", "placed") else f"sum({column})" for column in COLUMNS[kind]]
    sql = f"{select(*totals)} FROM self"

    def datafusion(context: Any, folder: Path) -> Any:
        context.deregister_table("self")
        context.from_pandas(_pandas_frame(folder, kind), "self")
        return context.sql(sql)

    return query(
        f"transfer_from_pandas_{kind}",
        lambda spark, folder: spark.createDataFrame(_pandas_frame(folder, kind)).selectExpr(*totals),
        duckdb=lambda connection, folder: connection.from_df(_pandas_frame(folder, kind)).aggregate(", ".join(totals)),
        polars=lambda pl, folder: pl.from_pandas(_pandas_frame(folder, kind)).lazy().sql(sql),
        datafusion=datafusion,
    )


def use_arrow(spark: Any, _: Path) -> None:
    spark.conf.set("spark.sql.execution.arrow.pyspark.enabled", "true")


SUITE = Suite(
    "transfer",
    generate,
    [
        *(
            from_forms(f"transfer_to_pandas_{kind}", to_pandas, f"SELECT {', '.join(columns)} FROM {{orders}}", {})
            for kind, columns in COLUMNS.items()
        ),
        *map(from_pandas, COLUMNS),
    ],
    {"pyspark": use_arrow},
)
