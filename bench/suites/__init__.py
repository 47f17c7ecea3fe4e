"""Every suite that `python -m bench` runs."""

from bench.suites import taxi, text_files, tpc

SUITES = [taxi.SUITE, text_files.SUITE, *tpc.SUITES]
