"""Loads a server with clients that query, cancel and drop their connections, and checks what they get."""

import argparse
import contextlib
import json
import random
import select
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import grpc
from pyspark.errors import PySparkException
from pyspark.sql.connect.session import SparkSession

from conftest import Server

ROWS, PROCESSES, IDLE_SECONDS = 200_000, 2, 60
ENDLESS = "SELECT count(*) FROM range(1000000000000000) WHERE id % 7 = 9"
SHORT = "SELECT sum(id) FROM range(100)"


def total(limit):
    return limit * (limit - 1) // 2


class Client:
    def __init__(self, url, folder, number):
        self.url, self.folder, self.number = url, folder, number
        self.random = random.Random(number)
        self.spark = self.connect()

    def connect(self):
        spark = SparkSession(self.url)
        spark.conf.set("load.owner", str(self.number))
        spark.sql(f"CREATE TEMP VIEW mine AS SELECT {self.number} AS owner")
        spark.sql(f"CREATE TEMP VIEW facts AS SELECT * FROM parquet.`{self.folder}/facts`")
        return spark

    def expect(self, query, *wanted):
        found = tuple(self.spark.sql(query).first())
        assert found == wanted, f"{query} gave {found}"

    def aggregate(self):
        limit = self.random.randrange(1000, ROWS)
        groups = f"SELECT name, sum(id) AS total FROM facts WHERE id < {limit} GROUP BY name"
        self.expect(f"SELECT count(*), sum(total) FROM ({groups})", 1000, total(limit))

    def join(self):
        limit = self.random.randrange(1, ROWS)
        self.expect(
            f"SELECT sum(a.id) FROM facts a JOIN facts b ON a.id = b.id + {ROWS - limit}",
            total(ROWS) - total(ROWS - limit),
        )

    def window(self):
        places = "SELECT id, row_number() OVER (PARTITION BY name ORDER BY id) AS place FROM facts"
        self.expect(f"SELECT count_if(place = id div 1000 + 1) FROM ({places})", ROWS)

    def stream(self):
        assert self.spark.sql("SELECT id FROM facts ORDER BY id DESC").toArrow()["id"][7].as_py() == ROWS - 8

    def write(self):
        limit, path = self.random.randrange(1, 20_000), f"{self.folder}/out-{self.number}"
        self.spark.sql(f"SELECT * FROM facts WHERE id < {limit}").write.mode("overwrite").parquet(path)
        self.expect(f"SELECT sum(id) FROM parquet.`{path}`", total(limit))

    def cache(self):
        self.spark.sql("CACHE TABLE kept AS SELECT * FROM facts WHERE id % 2 = 0")
        self.expect("SELECT count(*) FROM kept", ROWS // 2)
        self.spark.sql("DROP VIEW kept")

    def own_state(self):
        self.expect("SELECT * FROM mine", self.number)
        assert self.spark.conf.get("load.owner") == str(self.number)

    def fail(self):
        self.expect_error(
            lambda: self.spark.sql("SELECT sum(1 / (id - 150000)) FROM facts").collect(), "DIVIDE_BY_ZERO"
        )

    def expect_error(self, call, condition):
        try:
            call()
        except PySparkException as error:
            assert condition in str(error), error
        else:
            raise AssertionError(f"no {condition}")

    def cancel(self):
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(lambda: self.spark.sql(ENDLESS).collect())
            while not running.done():
                time.sleep(self.random.random() / 5)
                self.spark.interruptAll()
            self.expect_error(running.result, "OPERATION_CANCELED")

    def drop(self):
        """Cuts the connection of a new session in the middle of a query. Nobody closes that session."""
        request = self.spark.client._execute_plan_request_with_metadata()
        request.session_id = f"{self.random.getrandbits(32):08x}{request.session_id[8:]}"
        request.ClearField("client_observed_server_side_session_id")
        request.plan.root.sql.query = ENDLESS
        token = [("authorization", f"Bearer {self.url.partition('token=')[2]}")]
        with socket.create_server(("127.0.0.1", 0)) as listener:
            relay = threading.Thread(target=self.relay_briefly, args=[listener])
            relay.start()
            with (
                grpc.insecure_channel(f"127.0.0.1:{listener.getsockname()[1]}") as channel,
                contextlib.suppress(grpc.RpcError),
            ):
                call = channel.unary_stream("/spark.connect.SparkConnectService/ExecutePlan")
                list(call(request.SerializeToString(), metadata=token, timeout=30))
            relay.join()

    def relay_briefly(self, listener):
        with listener.accept()[0] as near, socket.create_connection(("127.0.0.1", urlsplit(self.url).port)) as far:
            listener.close()
            deadline = time.monotonic() + 0.2
            while (left := deadline - time.monotonic()) > 0:
                for source in select.select([near, far], [], [], left)[0]:
                    (far if source is near else near).sendall(source.recv(1 << 16))

    def reconnect(self):
        self.spark.client.release_session()
        self.spark.client.close()
        self.spark = self.connect()

    def work(self, deadline):
        done = Counter()
        usual = [self.aggregate, self.join, self.window, self.stream, self.own_state]
        steps = [*usual, *usual, self.write, self.cache, self.fail, self.cancel, self.drop, self.reconnect]
        while time.monotonic() < deadline:
            step = self.random.choice(steps)
            step()
            done[step.__name__] += 1
        self.spark.client.close()
        return done


def run_clients(url, folder, numbers, deadline):
    with ThreadPoolExecutor(len(numbers)) as pool:
        print(json.dumps(sum(pool.map(lambda n: Client(url, folder, n).work(deadline), numbers), Counter())))


def resident_megabytes(server):
    return int(Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]) / 256


def load(server, folder, client_count, seconds):
    """The steps that were done, and the samples of a short query's seconds and of the server's memory."""
    probe = server.connect()
    facts = probe.sql(f"SELECT id, concat('a name that is long ', id % 1000) AS name FROM range({ROWS})")
    facts.repartition(4).write.parquet(f"{folder}/facts")
    delays, memory = [], []
    deadline = time.monotonic() + seconds
    shares = [[server.url, str(folder), [*range(n, client_count, PROCESSES)], deadline] for n in range(PROCESSES)]
    commands = [[sys.executable, __file__, "--as-clients", json.dumps(share)] for share in shares]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    while any(process.poll() is None for process in processes):
        start = time.monotonic()
        assert probe.sql(SHORT).first()[0] == total(100)
        delays.append(time.monotonic() - start)
        memory.append(resident_megabytes(server))
        time.sleep(0.1)
    assert all(process.returncode == 0 for process in processes), "a client failed"
    return sum((Counter(json.loads(process.communicate()[0])) for process in processes), Counter()), delays, memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--threads", default="4")
    parser.add_argument("--as-clients", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.as_clients:
        return run_clients(*options.as_clients)
    server = Server("--threads", options.threads, "--idle-timeout", str(IDLE_SECONDS))
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        stack.callback(server.stop)
        steps, delays, memory = load(server, folder, options.clients, options.seconds)
    fifth = len(memory) // 5
    levels = [statistics.median(memory[i * fifth : (i + 1) * fifth]) for i in range(5)]
    print(f"{steps.total()} steps: {dict(steps)}")
    print(f"a short query: median {statistics.median(delays):.3f} s, worst {max(delays):.3f} s")
    print("median MB in each fifth of the run:", *(f"{level:.0f}" for level in levels))
    return 0 if levels[4] <= 1.2 * levels[1] else "The memory grows."


if __name__ == "__main__":
    sys.exit(main())
