"""examples/pageviews_pipeline.py, against DuckDB's answers for the same files."""

import subprocess
import sys

import duckdb
from deltalake import DeltaTable

from conftest import ROOT

PIPELINE = (ROOT / "examples/pageviews_pipeline.py").read_text()
ORACLE = """
    CREATE TABLE hourly AS
    SELECT strptime(filename[-18:-11], '%Y%m%d')::date AS day, split_part(site, '.', 1) AS language, title, views
    FROM read_csv($1 || '/*.gz', delim = ' ', quote = '', escape = '', auto_detect = false, null_padding = true,
                  filename = true, columns = {'site': 'text', 'title': 'text', 'views': 'bigint', 'bytes': 'bigint'})
    WHERE views IS NOT NULL
"""
DAILY = """
    SELECT *, rank() OVER (PARTITION BY day, language ORDER BY views DESC) AS place,
           views - lag(views) OVER (PARTITION BY language, title ORDER BY day) AS change
    FROM (SELECT day, language, title, sum(views) AS views FROM hourly GROUP BY ALL)
    ORDER BY change DESC, day, language, title
"""


def make_input(folder, hours):
    """Gives what the pipeline must print, and the rows that its table must end with."""
    subprocess.run([sys.executable, ROOT / "examples/pageviews_data.py", folder, f"--hours={hours}"], check=True)
    database = duckdb.connect().execute(ORACLE, [str(folder)])
    lines, views, days = database.sql("SELECT count(*), sum(views), count(DISTINCT day) FROM hourly").fetchall()[0]
    daily = database.sql(DAILY).fetchall()
    kept = [row for row in daily if row[2] not in ("Main_Page", "Special:Search")]
    report = [
        f"Parquet: {lines} lines and {views} views on {days} days",
        f"Delta: {len(daily)} rows before the delete and {len(kept)} after",
        "History: WRITE, DELETE, OPTIMIZE",
        "The largest rises:",
        *(" ".join(map(str, row)) for row in kept[:5]),
    ]
    return report, sorted(kept)


def table_rows(folder):
    return sorted(tuple(row.values()) for row in DeltaTable(folder).to_pyarrow_table(engine="datafusion").to_pylist())


def test_it_runs_locally_and_again(run_job, tmp_path):
    report, rows = make_input(tmp_path / "raw", 72)
    for _ in range(2):
        assert run_job(PIPELINE, "raw", "lake").stdout.splitlines() == report
        assert table_rows(tmp_path / "lake/daily") == rows
