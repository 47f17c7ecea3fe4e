"""Watching the processes that a test has started."""

import time
from pathlib import Path


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def _status(process):
    """The fields of /proc/<process>/stat from the state on; none if it has gone."""
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def is_running(process):
    return _status(process)[:1] not in ([], ["Z"])


def descendants(process):
    children = [int(path.name) for path in Path("/proc").glob("[0-9]*") if _status(path.name)[1:2] == [str(process)]]
    return [found for child in children for found in (child, *descendants(child))]


def cpu_ticks(process):
    return sum(map(int, _status(process)[11:13]))


def wait_until_busy(process):
    start = cpu_ticks(process)
    wait_until(lambda: cpu_ticks(process) > start + 10)


def wait_until_idle(process):
    def is_idle():
        before = cpu_ticks(process)
        time.sleep(0.3)
        return cpu_ticks(process) == before

    wait_until(is_idle)
