import gc
import os

from firesteel import paths

paths.prefer_own_client()
os.environ.setdefault("OMP_NUM_THREADS", "1")  # there is a worker for each core already, as in Spark
gc.disable()

from firesteel.classic import names  # noqa: E402
from firesteel.worker import fork_server  # noqa: E402

names.install()
gc.freeze()  # collections in the workers would touch, and so copy, every page of the libraries
gc.enable()
fork_server.main()
