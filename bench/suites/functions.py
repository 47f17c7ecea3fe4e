"""Each family of functions, over three million rows. Every result is added up, or its greatest is taken."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.queries import Form, query, scan, select
from bench.tables import label, one_of, scaled, uniform, write_table
from bench.workload import Suite, Workload

ROW_COUNT = 3_000_000
Totals = list[str] | Callable[[Any], list[Any]]
"""Aggregates in SQL, or a function of the Polars module that returns them as its expressions."""


def generate(folder: Path, scale: float) -> None:
    moment = f"TIMESTAMP '2015-01-01' + to_seconds({uniform(10 * 365 * 86400, 1)})"
    city = one_of("Lisbon Oslo Zürich Kraków Nairobi Lima Osaka Montréal", 2)
    columns = {
        "line": f"' ' || {city} || ' order ' || {uniform(10**7, 3)} || ' for ' || {label('i')} || ' '",
        "url": f"'https://shop' || {uniform(5000, 4)} || '.example/item/' || {uniform(10**6, 5)} || '?from=' || {city}",
        "moment": moment,
        "stamp": f"({moment})::VARCHAR",
        "digits": f"{uniform(10**9, 6)}::VARCHAR",
        "numeral": f"({uniform(10**8, 7)} / 100)::VARCHAR",
        "n": uniform(10**6, 8),
        "maybe": f"nullif({uniform(5, 9)}, 0)",
        "x": f"(1 + {uniform(10**8, 10)}) / 1e5",
        "price": f"({uniform(10**7, 11)} / 100)::DECIMAL(12, 2)",
        "rate": f"({uniform(30, 12)} / 100)::DECIMAL(4, 2)",
        "numbers": f"[{', '.join(uniform(100, seed) for seed in range(13, 21))}][:1 + {uniform(8, 21)}]",
        "document": f"json_object('id', i, 'tags', ['a', 'b'], 'user', json_object('age', {uniform(90, 22)}, "
        f"'city', {city}))::VARCHAR",
    }
    write_table(folder / "samples.parquet", scaled(ROW_COUNT, scale), columns)


def allow_lambdas(context: Any, _: Path) -> None:
    context.sql("SET datafusion.sql_parser.dialect = 'databricks'").collect()


def _form(totals: Totals) -> Form:
    if not callable(totals):
        return f"{select(*totals)} FROM {{samples}}"
    return lambda pl, folder: scan(pl, folder, "samples").select(**{f"c{n}": e for n, e in enumerate(totals(pl))})


def family(name: str, totals: Totals, **overrides: Totals | None) -> Workload:
    forms = {who: _form(own) if own else None for who, own in overrides.items()}
    return query(f"functions_{name}", _form(totals), **forms)


HOST, ITEM = "//([a-z0-9]+)[.]", "item/[0-9]*77[0-9]*[?]"
SUITE = Suite(
    "functions",
    generate,
    [
        family(
            "strings_edit",
            [
                "max(upper(trim(line)))",
                "sum(length(replace(line, 'order', 'no.')))",
                "min(concat(substr(line, 10, 12), digits))",
            ],
        ),
        family(
            "strings_search",
            [
                "sum(CASE WHEN line LIKE '%order 12%key-a%' THEN 1 ELSE 0 END)",
                "max(split_part(url, '/', 5))",
                "sum(position('item' IN url))",
            ],
        ),
        family(
            "regex_extract",
            [f"max(regexp_extract(url, '{HOST}', 1))", f"count_if(url RLIKE '{ITEM}')"],
            duckdb=[f"max(regexp_extract(url, '{HOST}', 1))", f"count_if(regexp_matches(url, '{ITEM}'))"],
            datafusion=[f"max(regexp_match(url, '{HOST}')[1])", f"sum(CAST(regexp_like(url, '{ITEM}') AS INT))"],
            polars=lambda pl: [pl.col("url").str.extract(HOST).max(), pl.col("url").str.contains(ITEM).sum()],
        ),
        family(
            "regex_replace",
            ["sum(length(regexp_replace(url, '[0-9]+', '#', 'g')))"],
            pyspark=["sum(length(regexp_replace(url, '[0-9]+', '#')))"],
            polars=lambda pl: [pl.col("url").str.replace_all("[0-9]+", "#").str.len_chars().sum()],
        ),
        family(
            "dates_parts",
            [
                *(f"sum(CAST(extract({part} FROM moment) AS BIGINT))" for part in ("year", "week", "hour")),
                "sum(CAST(extract(day FROM moment + INTERVAL '1' MONTH) AS BIGINT))",
                "max(CAST(date_trunc('month', moment) AS DATE))",
            ],
            polars=lambda pl: [
                *(getattr(pl.col("moment").dt, part)().cast(pl.Int64).sum() for part in ("year", "week", "hour")),
                pl.col("moment").dt.offset_by("1mo").dt.day().cast(pl.Int64).sum(),
                pl.col("moment").dt.truncate("1mo").dt.date().max(),
            ],
        ),
        family(
            "dates_format",
            ["max(date_format(moment, 'dd/MM/yyyy HH:mm'))"],
            duckdb=["max(strftime(moment, '%d/%m/%Y %H:%M'))"],
            datafusion=["max(to_char(moment, '%d/%m/%Y %H:%M'))"],
            polars=lambda pl: [pl.col("moment").dt.strftime("%d/%m/%Y %H:%M").max()],
        ),
        family(
            "math",
            ["sum(sqrt(x) * ln(x))", "sum(exp(-x / 500) + abs(sin(x)))", "sum(pow(x, 1.5))", "sum(floor(x) + n % 7)"],
        ),
        family(
            "decimals",
            ["sum(price * rate)", "sum(price * (1 - rate) * (1 + rate))", "sum(round(price * rate, 2))"],
            # Its product keeps the greater of the two scales, and it rounds halves to even.
            polars=lambda pl: [
                (tax := pl.col("price") * (rate := pl.col("rate").cast(pl.Decimal(8, 6)))).sum(),
                (pl.col("price") * (1 - rate) * (1 + rate)).sum(),
                tax.round(2, mode="half_away_from_zero").sum(),
            ],
        ),
        family(
            "casts_parse",
            ["sum(CAST(digits AS BIGINT))", "sum(CAST(numeral AS DOUBLE))", "max(CAST(stamp AS TIMESTAMP))"],
            polars=lambda pl: [
                pl.col("digits").cast(pl.Int64).sum(),
                pl.col("numeral").cast(pl.Float64).sum(),
                pl.col("stamp").str.to_datetime("%Y-%m-%d %H:%M:%S").max(),
            ],
        ),
        family("casts_print", [f"max(CAST({column} AS STRING))" for column in ("n", "x", "price")]),
        family(
            "conditionals",
            [
                "sum(CASE WHEN x < 100 THEN n WHEN x < 400 THEN n * 2 WHEN maybe IS NULL THEN 0 ELSE maybe END)",
                "sum(coalesce(nullif(maybe, 3), n))",
                "sum(greatest(n, 500000) - least(n, 1000))",
                "max(CASE WHEN maybe IN (1, 4) THEN digits ELSE numeral END)",
            ],
        ),
        family("hashes_md5", ["max(md5(line))"], polars=None),
        family(
            "hashes_sha256",
            ["max(sha2(line, 256))"],
            duckdb=["max(sha256(line))"],
            datafusion=["max(encode(sha256(line), 'hex'))"],
            polars=None,
        ),
        family(
            "arrays",
            ["sum(sort_array(numbers)[0])", "sum(size(array_distinct(numbers)))", "sum(array_max(numbers))"],
            duckdb=["sum(list_sort(numbers)[1])", "sum(list_unique(numbers))", "sum(list_max(numbers))"],
            datafusion=[
                "sum(array_sort(numbers)[1])",
                "sum(array_length(array_distinct(numbers)))",
                "sum(array_max(numbers))",
            ],
            polars=lambda pl: [
                pl.col("numbers").list.sort().list.first().sum(),
                pl.col("numbers").list.n_unique().sum(),
                pl.col("numbers").list.max().sum(),
            ],
        ),
        family(
            "lambdas",
            ["sum(array_max(transform(filter(numbers, v -> v % 2 = 0), v -> v * v + 1)))"],
            duckdb=["sum(list_max([v * v + 1 FOR v IN numbers IF v % 2 = 0]))"],
            datafusion=["sum(array_max(array_transform(array_filter(numbers, v -> v % 2 = 0), v -> v * v + 1)))"],
            polars=lambda pl: [
                pl.col("numbers").list.filter((v := pl.element()) % 2 == 0).list.eval(v * v + 1).list.max().sum()
            ],
        ),
        family(
            "json",
            ["max(get_json_object(document, '$.user.city'))", "sum(CAST(get_json_object(document, '$.id') AS BIGINT))"],
            duckdb=["max(document ->> '$.user.city')", "sum(CAST(document ->> '$.id' AS BIGINT))"],
            datafusion=None,
            polars=lambda pl: [
                pl.col("document").str.json_path_match("$.user.city").max(),
                pl.col("document").str.json_path_match("$.id").cast(pl.Int64).sum(),
            ],
        ),
    ],
    {"datafusion": allow_lambdas},
)
