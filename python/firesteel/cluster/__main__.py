"""Holds the SparkContext, and serves the lines of src/cluster/bridge.c until the server ends."""

from firesteel.cluster import context, lines
from firesteel.cluster.shuffles import Shuffles

lines.serve(lambda master, version: Shuffles(*context.start(master, version)))
