"""Every suite that `python -m bench` runs."""

from bench.suites import taxi

SUITES = [taxi.SUITE]
