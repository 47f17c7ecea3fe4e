"""Whole jobs, as people write them with DataFrames: windows, gzip text, nested gzip JSON and a partitioned write."""

from pathlib import Path
from typing import Any

from bench.queries import query, scan
from bench.tables import label, one_of, scaled, skewed, uniform, write_table
from bench.workload import Suite
from bench.writes import writing

SALE_COUNT, VIEWS_PER_HOUR, EVENTS_PER_FILE, FILE_COUNT = 3_000_000, 1_000_000, 200_000, 4
PROJECTS, HOUR = ("en", "en.m"), "-([0-9]{2})[.]csv"
GZIP = {"file_extension": ".gz", "file_compression_type": "gzip"}


def generate(folder: Path, scale: float) -> None:
    sales = {
        "store": skewed(scaled(100_000, scale), 1),
        "sold": "TIMESTAMP '2024-01-01' + to_seconds(i)",
        "product": skewed(50_000, 2),
        "channel": one_of("app kiosk phone shop web", 3),
        "amount": f"{uniform(20_000, 4)} / 100",
    }
    write_table(folder / "sales.parquet", scaled(SALE_COUNT, scale), sales)
    (folder / "views").mkdir()
    (folder / "events").mkdir()
    for part in range(FILE_COUNT):
        seed = 100 * part
        views = {
            "project": one_of("en en en.m en.m de es fr ja", seed + 5),
            "title": label(uniform(scaled(500_000, scale), seed + 6)),
            "views": f"100000 // (1 + {uniform(100_000, seed + 7)})",
        }
        options = "FORMAT csv, DELIMITER ' ', HEADER false"
        write_table(folder / f"views/hour-{part:02}.csv.gz", scaled(VIEWS_PER_HOUR, scale), views, options)
        items = ", ".join(
            f"struct_pack(sku := 'P' || {uniform(5000, n)}, quantity := 1 + {uniform(3, n + 1)}, "
            f"price := {uniform(9000, n + 2)} / 100)"
            for n in range(seed + 10, seed + 22, 3)
        )
        country = one_of("BR DE FR GB IN JP NG US", seed + 8)
        events = {
            "id": f"i * {FILE_COUNT} + {part}",
            "buyer": f"struct_pack(id := {skewed(100_000, seed + 9)}, country := {country})",
            "items": f"[{items}][:{uniform(5, seed + 30)}]",
        }
        write_table(folder / f"events/{part}.json.gz", scaled(EVENTS_PER_FILE, scale), events, "FORMAT json")


WINDOWS = """
    SELECT sum(abs(change)), sum(place), sum(moving) FROM (
        SELECT amount - lag(amount) OVER w AS change, rank() OVER w AS place,
               sum(amount) OVER (PARTITION BY store ORDER BY sold ROWS BETWEEN 6 PRECEDING AND CURRENT ROW) AS moving
        FROM {sales} WINDOW w AS (PARTITION BY store ORDER BY sold)) AS windows"""


def windows_pyspark(spark: Any, folder: Path) -> Any:
    from pyspark.sql import Window
    from pyspark.sql import functions as F

    by_store = Window.partitionBy("store").orderBy("sold")
    return (
        spark.read.parquet(str(folder / "sales.parquet"))
        .withColumn("change", F.col("amount") - F.lag("amount").over(by_store))
        .withColumn("place", F.rank().over(by_store))
        .withColumn("moving", F.sum("amount").over(by_store.rowsBetween(-6, 0)))
        .agg(F.sum(F.abs("change")), F.sum("place"), F.sum("moving"))
    )


def windows_polars(pl: Any, folder: Path) -> Any:
    amount = pl.col("amount")
    return (
        scan(pl, folder, "sales")
        .sort("sold")
        .select(
            change=amount.diff().over("store").abs(),
            place=pl.col("sold").rank("min").over("store").cast(pl.Int64),
            moving=amount.rolling_sum(7, min_samples=1).over("store"),
        )
        .sum()
    )


TOP_PAGES = f"""
    SELECT hour, title, total FROM (
        SELECT hour, title, sum(views) AS total FROM ({{views}}) WHERE project IN {PROJECTS} GROUP BY hour, title)
    QUALIFY row_number() OVER (PARTITION BY hour ORDER BY total DESC, title) <= 10"""


def page_views_pyspark(spark: Any, folder: Path) -> Any:
    from pyspark.sql import Window
    from pyspark.sql import functions as F

    return (
        spark.read.csv(str(folder / "views"), "project string, title string, views long", sep=" ")
        .withColumn("hour", F.regexp_extract(F.input_file_name(), HOUR, 1))
        .where(F.col("project").isin(*PROJECTS))
        .groupBy("hour", "title")
        .agg(F.sum("views").alias("total"))
        .withColumn("place", F.row_number().over(Window.partitionBy("hour").orderBy(F.desc("total"), "title")))
        .where("place <= 10")
        .drop("place")
    )


def page_views_duckdb(connection: Any, folder: Path) -> Any:
    views = f"""SELECT *, regexp_extract(filename, '{HOUR}', 1) AS hour
                FROM read_csv('{folder}/views/*.gz', delim = ' ', header = false, auto_detect = false, filename = true,
                              columns = {{project: 'VARCHAR', title: 'VARCHAR', views: 'BIGINT'}})"""
    return connection.sql(TOP_PAGES.format(views=views))


def page_views_polars(pl: Any, folder: Path) -> Any:
    schema = {"project": pl.String, "title": pl.String, "views": pl.Int64}
    return (
        pl.scan_csv(folder / "views/*.gz", separator=" ", has_header=False, schema=schema, include_file_paths="path")
        .filter(pl.col("project").is_in(PROJECTS))
        .group_by("title", hour=pl.col("path").str.extract(HOUR))
        .agg(total=pl.sum("views"))
        .group_by("hour")
        .agg(pl.col("title", "total").top_k_by(["total", "title"], 10, reverse=[False, True]))
        .explode("title", "total")
    )


def page_views_datafusion(context: Any, folder: Path) -> Any:
    """Each file is a table, labelled with its hour."""
    import pyarrow as pa

    schema = pa.schema({"project": pa.string(), "title": pa.string(), "views": pa.int64()})
    hours = [f"{part:02}" for part in range(FILE_COUNT)]
    for hour in hours:
        path = str(folder / f"views/hour-{hour}.csv.gz")
        context.deregister_table(f"views_{hour}")
        context.register_csv(f"views_{hour}", path, schema, has_header=False, delimiter=" ", **GZIP)
    views = " UNION ALL ".join(f"SELECT *, '{hour}' AS hour FROM views_{hour}" for hour in hours)
    return context.sql(TOP_PAGES.format(views=views))


BASKETS = """
    SELECT country, count(DISTINCT item['sku']), sum(item['quantity'] * item['price'])
    FROM (SELECT buyer['country'] AS country, unnest(items) AS item FROM {events})
    WHERE item['quantity'] > 1 GROUP BY country"""


def nested_json_pyspark(spark: Any, folder: Path) -> Any:
    from pyspark.sql import functions as F

    schema = "buyer struct<country: string>, items array<struct<sku: string, quantity: long, price: double>>"
    return (
        spark.read.json(str(folder / "events"), schema)
        .select("buyer.country", F.explode(F.filter("items", lambda item: item.quantity > 1)).alias("item"))
        .groupBy("country")
        .agg(F.countDistinct("item.sku"), F.sum(F.col("item.quantity") * F.col("item.price")))
    )


def nested_json_duckdb(connection: Any, folder: Path) -> Any:
    columns = {"buyer": "STRUCT(country VARCHAR)", "items": "STRUCT(sku VARCHAR, quantity BIGINT, price DOUBLE)[]"}
    return connection.sql(BASKETS.format(events=f"read_ndjson('{folder}/events/*.gz', columns = {columns})"))


def nested_json_polars(pl: Any, folder: Path) -> Any:
    item = pl.Struct({"sku": pl.String, "quantity": pl.Int64, "price": pl.Float64})
    schema = {"buyer": pl.Struct({"country": pl.String}), "items": pl.List(item)}
    return (
        pl.scan_ndjson(folder / "events/*.gz", schema=schema)
        .explode("items")
        .unnest("buyer", "items")
        .filter(pl.col("quantity") > 1)
        .group_by("country")
        .agg(pl.n_unique("sku"), (pl.col("quantity") * pl.col("price")).sum())
    )


def nested_json_datafusion(context: Any, folder: Path) -> Any:
    import pyarrow as pa

    item = pa.struct({"sku": pa.string(), "quantity": pa.int64(), "price": pa.float64()})
    schema = pa.schema({"buyer": pa.struct({"country": pa.string()}), "items": pa.list_(item)})
    context.deregister_table("events")
    context.register_json("events", str(folder / "events"), schema, **GZIP)
    return context.sql(BASKETS.format(events="events"))


SUITE = Suite(
    "jobs",
    generate,
    [
        query("jobs_windows", WINDOWS, pyspark=windows_pyspark, polars=windows_polars),
        query(
            "jobs_page_views",
            page_views_pyspark,
            duckdb=page_views_duckdb,
            polars=page_views_polars,
            datafusion=page_views_datafusion,
        ),
        query(
            "jobs_nested_json",
            nested_json_pyspark,
            duckdb=nested_json_duckdb,
            polars=nested_json_polars,
            datafusion=nested_json_datafusion,
        ),
        writing(
            "jobs_partitioned_write",
            "SELECT * FROM {sales} WHERE amount > 20",
            "SELECT channel, count(*), sum(hash(store, epoch(sold), product, amount)) FROM {written} GROUP BY channel",
            partition="channel",
        ),
    ],
)
