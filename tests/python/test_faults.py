"""Spoils the engine's calls to the system in turn (tests/faults/faults.c). A run ends in the right answer or in a clean
error, and leaves a table whole: as it was, or as it should become.

FAULT_SAMPLES is how many calls of each kind are spoilt in each scenario; 0 is all of them. `-s` prints the numbers.
"""

import os
import re
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

from conftest import BINARY, PATIENCE_SECONDS

FAULTY = BINARY.with_name("faulty_firesteel")
SAMPLES = int(os.environ.get("FAULT_SAMPLES", 3))
# With a plus, the fault lasts, as a full disk does.
KINDS = ["memory", "budget", "budget+", "open", "read", "write", "write+", "sync", "rename", "remove", "kill"]


def rows(first, end):
    return (
        f"SELECT id, concat('a name that is long ', id % 700) AS name, int(id % 3) AS part FROM range({first}, {end})"
    )


def files(kind, options=""):
    return f"INSERT OVERWRITE DIRECTORY '{kind}' USING {kind} {options} {rows(0, 5000)};"


def table(kind, partitions="PARTITIONED BY (part)"):
    return f"CREATE TABLE t USING {kind} {partitions} AS {rows(0, 900)};"


@dataclass(frozen=True)
class Scenario:
    setup: str
    statement: str
    check: str = ""  # shows what the statement changes
    options: tuple = ()


TOTALS = "SELECT count(*), sum(hash(id, name, part)) FROM"
OF_TABLE = f"{TOTALS} t"
TIGHT = ("--memory-limit", "24m")
MANY = "(SELECT id, concat('a name that is long ', id * 7919 % 300000) AS name FROM range(300000))"
SCENARIOS = {
    "join": Scenario(
        files("parquet"),
        """SELECT a.part, count(DISTINCT b.name), median(a.id), max(rank) FROM parquet.`parquet` a
           JOIN (SELECT *, rank() OVER (PARTITION BY name ORDER BY id) AS rank FROM parquet.`parquet`) b USING (id)
           GROUP BY 1 ORDER BY 1""",
    ),
    "text": Scenario(
        files("json", "OPTIONS (compression 'gzip')") + files("csv"),
        """SELECT count(*), max(regexp_extract(name, '([0-9]+)', 1)), max(to_json(struct(*)))
           FROM json.`json` JOIN csv.`csv` ON id = _c0""",
    ),
    "cache": Scenario(files("parquet"), f"CACHE TABLE c AS SELECT * FROM parquet.`parquet` WHERE part > 0; {TOTALS} c"),
    "spill": Scenario(
        "SELECT 1",
        f"""SELECT count(*), sum(hash(n, name))
            FROM (SELECT name, row_number() OVER (ORDER BY name) AS n FROM {MANY} GROUP BY name)""",
        options=TIGHT,
    ),
    "overwrite_folder": Scenario(
        files("parquet"),
        f"INSERT OVERWRITE DIRECTORY 'parquet' USING parquet {rows(7, 99)}",
        f"{TOTALS} parquet.`parquet`",
    ),
    "create": Scenario("CREATE DATABASE d", table("parquet"), OF_TABLE),
    "append": Scenario(table("csv"), f"INSERT INTO t {rows(900, 1000)}", OF_TABLE),
    "overwrite": Scenario(table("json"), f"INSERT OVERWRITE t {rows(900, 902)}", OF_TABLE),
    "overwrite_partitions": Scenario(
        table("parquet"),
        f"SET spark.sql.sources.partitionOverwriteMode = dynamic; INSERT OVERWRITE t {rows(900, 902)}",
        OF_TABLE,
    ),
    "delta_create": Scenario("CREATE DATABASE d", table("delta"), OF_TABLE),
    "delta_overwrite": Scenario(table("delta"), f"INSERT OVERWRITE t {rows(900, 902)}", OF_TABLE),
    "delta_merge_and_checkpoint": Scenario(
        table("delta", "TBLPROPERTIES (delta.checkpointInterval = 1)"),
        f"""MERGE INTO t USING ({rows(800, 1000)}) s ON t.id = s.id
            WHEN MATCHED THEN UPDATE SET name = 'new' WHEN NOT MATCHED THEN INSERT *""",
        OF_TABLE,
    ),
}


def sql(folder, text, *options, fault=None):
    command = [FAULTY if fault else BINARY, "sql", "--threads", "2", "--format", "csv", *options, "-e", text]
    env = {**os.environ, "FAULT": fault or "", "TMPDIR": folder}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert "Sanitizer" not in done.stderr and "runtime error:" not in done.stderr, f"{fault}: {done.stderr}"
    return done


def state(folder, scenario):
    done = sql(folder, scenario.check) if scenario.check else None
    return done and (done.stdout if done.returncode == 0 else re.search(r"\[\w+", done.stderr)[0])


def attempt(scenario, fault, tmp_path):
    """The finished process, the state that it leaves, and its litter."""
    with tempfile.TemporaryDirectory(dir=tmp_path) as folder:
        assert sql(folder, scenario.setup).returncode == 0
        done = sql(folder, scenario.statement, *scenario.options, fault=fault) if fault else None
        after = state(folder, scenario)
        return done, after, [*Path(folder).rglob(".firesteel-draft*"), *Path(folder).rglob("*.tmp")]


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_fault_gives_the_answer_or_a_clean_error(name, tmp_path):
    scenario = SCENARIOS[name]
    _, old, _ = attempt(scenario, None, tmp_path)
    clean, new, _ = attempt(scenario, "none 0", tmp_path)
    assert clean.returncode == 0 and (old != new or not scenario.check), clean.stderr

    def faults_of(kind):
        counted, _, _ = attempt(scenario, f"{kind.rstrip('+')} 0", tmp_path)
        count = int(re.search(r"calls: (\d+)", counted.stderr)[1])
        samples = min(SAMPLES or count, count)
        return [
            f"{kind.rstrip('+')} {count * (2 * i + 1) // (2 * samples) + 1}{'+' * kind.endswith('+')}"
            for i in range(samples)
        ]

    statuses = []

    def complaint(fault):
        done, after, litter = attempt(scenario, fault, tmp_path)
        statuses.append(done.returncode)
        was_killed = fault.startswith("kill") and done.returncode == -signal.SIGKILL
        if done.returncode == 0:
            is_fine = (done.stdout, after) == (clean.stdout, new)
        else:
            is_fine = after in (old, new) and (was_killed or (done.returncode == 1 and done.stderr.strip()))
        is_fine = is_fine and (not litter or fault.startswith(("kill", "remove")))
        return None if is_fine else f"{fault}: status {done.returncode}, {done.stderr!r}, {after!r}, {litter}"

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = [fault for some in pool.map(faults_of, KINDS) for fault in some]
        complaints = list(filter(None, pool.map(complaint, faults)))
    kills = statuses.count(-signal.SIGKILL)
    print(f"{name}: {len(faults) - kills} faults, of which {statuses.count(1)} gave an error; {kills} kills")
    assert 1 in statuses and not complaints, "\n".join(complaints[:20])
