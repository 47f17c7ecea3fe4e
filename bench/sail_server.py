"""Runs Sail's Spark Connect server on a free port, and prints its URL."""

import signal

from pysail.spark import SparkConnectServer

if __name__ == "__main__":
    server = SparkConnectServer(ip="127.0.0.1", port=0)
    server.start(background=True)
    assert server.listening_address
    print(f"sc://127.0.0.1:{server.listening_address[1]}", flush=True)
    signal.pause()
