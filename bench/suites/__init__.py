"""Every suite that `python -m bench` runs."""

from bench.suites import taxi, text_files, tpc, udfs

SUITES = [taxi.SUITE, text_files.SUITE, udfs.SUITE, *tpc.SUITES]
