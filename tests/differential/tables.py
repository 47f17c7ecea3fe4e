"""A table of awkward values, as SQL literals and as Parquet files with and without dictionaries."""

import pyarrow.parquet as pq

ROW_COUNT = 96

POOLS = {
    "BOOLEAN": ["true", "false"],
    "TINYINT": ["0", "1", "-1", "7", "127", "-128"],
    "SMALLINT": ["0", "2", "-3", "300", "32767"],
    "INT": ["0", "1", "2", "3", "-1", "-2", "10", "31", "64", "2024", "2147483647", "-2147483648"],
    "BIGINT": ["0", "1", "5", "-7", "1700000000", "4294967296", "9223372036854775807", "-9223372036854775808"],
    "FLOAT": ["0", "1.5", "-2.25", "0.1", "3e38", "'NaN'"],
    "DOUBLE": ["0", "'-0.0'", "0.5", "2.5", "-1", "3.14159", "1e-9", "12345.678", "1e300", "'NaN'", "'-Infinity'"],
    "DECIMAL(9,2)": ["0", "1", "0.05", "-2.5", "12.35", "9999999.99"],
    "DECIMAL(30,10)": ["0", "0.0000000005", "-7.5", "3", "12345678901234567890.0123456789"],
    "STRING": [
        *("''", "' '", "'a'", "'b'", "','", "'abcabc'", "'A,b,,c'", "' pad '", "'straße 日本😀'", "'a%'", "'(a)|b+'"),
        *("'12'", "'-1.50'", "'true'", "'2024-02-29'", "'2024-03-10 02:30:00'", "'yyyy-MM-dd'", "'month'", "'UTF-8'"),
        *("'America/New_York'", """'{"a":[1,{"b":null}]}'""", "'$.a'", "'999.99'", "'http://x.org/p?q=1#f'"),
    ],
    "BINARY": ["''", "'a'", "'é'", "X'00010203'", "'0123456789abcdef'"],
    "DATE": ["'1970-01-01'", "'2024-02-29'", "'2023-01-31'", "'2021-01-03'", "'1969-12-31'", "'2024-03-10'"],
    "TIMESTAMP": [
        "'1970-01-01 0:0:0Z'",
        "'2024-02-29 13:05:09.123456Z'",
        "'1969-12-31 23:59:59.999Z'",
        "'2024-11-03 5:30:0Z'",
    ],
    "TIMESTAMP_NTZ": ["'2024-03-10 02:30:00'", "'2000-12-31 23:59:59'", "'2024-11-03 01:30:00.5'"],
    "ARRAY<INT>": ["array()", "array(1)", "array(3, 1, 2)", "array(1, NULL, 1)", "array(NULL)"],
    "ARRAY<STRING>": ["array()", "array('a')", "array('b', NULL, 'a', 'b')", "array('a long element', '')"],
    "ARRAY<DOUBLE>": ["array(0.5D, double('NaN'))", "array(2D, -1D, NULL, 2D)"],
    "MAP<STRING, INT>": ["map()", "map('a', 1)", "map('b', 2, 'a', NULL)"],
    "STRUCT<x: INT, y: STRING>": ["struct(1, 'a')", "struct(NULL, 'b')", "struct(1, NULL)"],
}

# Two columns of each type, then keys with few values for joins and groups.
COLUMNS = {f"c{number}{copy}": kind for number, kind in enumerate(POOLS) for copy in "ab"}
KEYS = {"k": ["1", "2", "3", "4"], "m": ["1", "2", "5"], "n": [str(number) for number in range(-3, 30)]}


def literal(rng, kind, null_share=0.1):
    return f"CAST({'NULL' if rng.random() < null_share else rng.choice(POOLS[kind])} AS {kind})"


def make_rows(rng):
    return [
        {"id": str(number)}
        | {name: f"CAST({rng.choice([*values, 'NULL'])} AS INT)" for name, values in KEYS.items()}
        | {name: literal(rng, kind) for name, kind in COLUMNS.items()}
        for number in range(ROW_COUNT)
    ]


def write_files(spark, rows, folder, row_group_size):
    """Writes flat.parquet and dictionary.parquet."""
    values = ", ".join(f"({', '.join(row.values())})" for row in rows)
    table = spark.sql(f"SELECT * FROM VALUES {values} AS t({', '.join(rows[0])})").toArrow()
    pq.write_table(table, folder / "flat.parquet", use_dictionary=False)
    pq.write_table(table, folder / "dictionary.parquet", use_dictionary=True, row_group_size=row_group_size)
