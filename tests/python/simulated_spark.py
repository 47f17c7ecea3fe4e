"""The bridge without Spark: tasks run in this process, and get their parcels in a random order.

A server starts it in place of `firesteel.cluster` when its Python is the script that `python_with_bridge` writes.
"""

import random
import shlex
import subprocess
import sys
import threading
from collections import defaultdict


def python_with_bridge(folder, binary):
    """A sanitized library can be loaded only after the sanitizer's own."""
    libraries = subprocess.check_output(["ldd", binary], text=True).split()
    sanitizers = ":".join(
        path for path in libraries if path.startswith("/") and ("libasan" in path or "libstdc++" in path)
    )
    preload = f"LD_PRELOAD={sanitizers} ASAN_OPTIONS=detect_leaks=0" if "libasan" in sanitizers else ""
    python = shlex.quote(sys.executable)
    script = folder / "python"
    bridge = f"{preload} exec {python} {shlex.quote(__file__)}"
    script.write_text(f'#!/bin/sh\n[ "$3" = firesteel.cluster ] && {bridge}\nexec {python} "$@"\n')
    script.chmod(0o755)
    return str(script)


class SimulatedShuffles:
    def __init__(self):
        self._stages, self._slots = {}, {}
        self._turn = threading.Lock()
        self._random = random.Random(1)

    def core_count(self):
        return 3

    def has_stopped(self):
        return False

    def add(self, stage, plan, tasks, slot_count):
        self._stages[stage] = plan, tasks

    def _read(self, stage, slots):
        from firesteel.cluster import executor

        if stage not in self._slots:
            plan, tasks = self._stages[stage]
            written = defaultdict(list)
            for task in self._random.sample(tasks, len(tasks)):
                inputs = [task.description, *(parcel for read in task.reads for parcel in self._read(*read))]
                self._random.shuffle(inputs)
                for output in executor.run(plan, inputs, 1, 200 << 20):
                    written[int.from_bytes(output[:4], sys.byteorder)].append(output)
            self._slots[stage] = written
        return [parcel for slot in slots for parcel in self._slots[stage][slot]]

    def fetch(self, stage, slots, group):
        with self._turn:
            return self._read(stage, slots)

    def count_finished_tasks(self, group):
        return 0

    def cancel(self, group):
        pass

    def stop(self):
        pass

    def forget(self, stages):
        for stage in stages:
            self._stages.pop(stage, None)
            self._slots.pop(stage, None)


if __name__ == "__main__":
    from firesteel.cluster import lines

    lines.serve(lambda master, version: SimulatedShuffles())
