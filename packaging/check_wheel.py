"""Installs a wheel in new virtual environments, alone and beside other PySparks, and runs a job in each."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

NEIGHBOURS = [[], ["pyspark==3.5.*"], ["pyspark==4.1.2"]]
CLIENTS = ["pyspark-client==4.0.0", "pyspark-client==4.3.0"]  # the oldest and the newest
# What a manylinux wheel may leave to the system.
SYSTEM = re.compile(r"ld-linux|lib(c|m|z|dl|rt|gcc_s|stdc\+\+|expat|resolv|pthread|nss_\w+)\.so")
JOB = """
import json
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "Asia/Tehran")
texts = spark.range(100).select(F.udf(lambda n: json.dumps([n]))("id").alias("text"))
texts.write.format("delta").mode("overwrite").save("table")
table = spark.read.format("delta").load("table")
assert table.agg(F.max("text"), F.hour(F.timestamp_seconds(F.lit(0)))).first() == ("[9]", 3)
assert len(spark.createDataFrame([(1, "a")], "n int, s string").toPandas()) == 1
"""
# Its own server answers, which makes the engine load libcurl.
REMOTE_READ = """
import http.server, threading
open("a.csv", "w").write("1")
files = http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=files.serve_forever, daemon=True).start()
assert spark.read.csv(f"http://127.0.0.1:{files.server_port}/a.csv").count() == 1
"""


def _environment(folder: Path, *requirements: str) -> Path:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", "--disable-pip-version-check", *requirements], check=True)
    return folder / "bin"


def _check_server(programs: Path, work: Path) -> None:
    command = [str(programs / "firesteel"), "serve", "--port", "0", "--ui-port", "0"]
    with subprocess.Popen(command, cwd=work, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            variables = {"SPARK_REMOTE": server.stdout.readline().strip(), "SPARK_CONNECT_MODE_ENABLED": "1"}
            (work / "client.py").write_text(JOB + REMOTE_READ)
            for client in CLIENTS:
                python = _environment(work / client, client, "pandas<3") / "python"
                subprocess.run([python, "client.py"], cwd=work, env=variables, check=True)
                print(f"serves {client}")
            mapped = {Path(line.split()[-1]) for line in Path(f"/proc/{server.pid}/maps").read_text().splitlines()}
            foreign = [path for path in mapped if ".so" in path.name and not path.is_relative_to(work)]
            assert all(SYSTEM.match(path.name) for path in foreign), foreign
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    wheel = str(parser.parse_args().wheel.resolve())
    for neighbours in NEIGHBOURS:
        with tempfile.TemporaryDirectory() as name:
            work = Path(name)
            programs = _environment(work / "environment", wheel, *neighbours)
            (work / "job.py").write_text(JOB)
            subprocess.run([programs / "firesteel", "run", "job.py"], cwd=work, env={}, check=True)
            print("runs beside", *neighbours or ["nothing"])
            if not neighbours:
                _check_server(programs, work)


if __name__ == "__main__":
    main()
