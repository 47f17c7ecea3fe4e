"""Every suite that `python -m bench` runs."""

from bench.suites import taxi, tpc

SUITES = [taxi.SUITE, *tpc.SUITES]
