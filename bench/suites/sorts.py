"""Sorts, top-N, windows, distinct counts and percentiles over five million rows."""

from pathlib import Path

from bench.queries import query, select
from bench.tables import label, scaled, scattered, uniform, write_table
from bench.workload import Suite, Workload
from bench.writes import writing

ROW_COUNT = 5_000_000
IN_ORDER = """SELECT count(*), sum(hash(place, id, price))
              FROM (SELECT *, row_number() OVER (ORDER BY filename, file_row_number) AS place FROM {written})"""
BY_ACCOUNT = "PARTITION BY account ORDER BY id"


def generate(folder: Path, scale: float) -> None:
    columns = {
        "id": scattered("i"),
        "region": uniform(100, 1),
        "account": uniform(scaled(100_000, scale), 2),
        "name": label(uniform(scaled(2_000_000, scale), 3)),
        "amount": uniform(1000, 4),
        "price": f"{uniform(10**8, 5)} / 100",
    }
    write_table(folder / "orders.parquet", scaled(ROW_COUNT, scale), columns)


def window(name: str, function: str) -> Workload:
    """Weighs each row's result by the row, so that the total depends on the order."""
    rows = f"SELECT amount, {function} AS result FROM {{orders}}"
    return query(f"sorts_{name}", f"{select('count(result)', 'sum(result * amount)')} FROM ({rows}) AS w")


def percentiles(name: str, grouping: str, *fractions: float) -> Workload:
    def sql(function: str) -> str:
        groups = f"{select(*(f'{function}(price, {fraction})' for fraction in fractions))} FROM {{orders}} {grouping}"
        return f"{select(*(f'sum(c{n})' for n in range(len(fractions))))} FROM ({groups}) AS g"

    return query(f"sorts_{name}", sql("quantile_cont"), pyspark=sql("percentile"))


SUITE = Suite(
    "sorts",
    generate,
    [
        writing("sorts_write_int", "SELECT id, price FROM {orders} ORDER BY id", IN_ORDER),
        writing("sorts_write_string", "SELECT id, name, price FROM {orders} ORDER BY name, id", IN_ORDER),
        window("three_keys", "row_number() OVER (ORDER BY region, price, id)"),
        query("sorts_top_100", "SELECT id, name, price FROM {orders} ORDER BY price DESC, id LIMIT 100"),
        query(
            "sorts_top_of_groups",
            """SELECT count(*) AS n, sum(price) AS total FROM (
                   SELECT price, row_number() OVER (PARTITION BY account ORDER BY price DESC) AS place FROM {orders}
               ) AS w WHERE place <= 3""",
        ),
        window("window_rank", "rank() OVER (PARTITION BY region ORDER BY price)"),
        window("window_lag", f"lag(amount) OVER ({BY_ACCOUNT})"),
        window("window_running", f"sum(amount) OVER ({BY_ACCOUNT} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)"),
        query("sorts_distinct_int", "SELECT count(DISTINCT id) FROM {orders}"),
        query("sorts_distinct_string", "SELECT count(DISTINCT name) FROM {orders}"),
        query(
            "sorts_distinct_grouped",
            f"{select('region', 'count(DISTINCT account)', 'count(DISTINCT amount)')} FROM {{orders}} GROUP BY region",
        ),
        percentiles("median", "", 0.5),
        percentiles("percentiles_grouped", "GROUP BY account", 0.5, 0.75),
    ],
)
