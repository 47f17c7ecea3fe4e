"""Every suite that `python -m bench` runs."""

from bench.suites import taxi, text_files, tpc, tuning, udfs

SUITES = [taxi.SUITE, text_files.SUITE, udfs.SUITE, tuning.SUITE, *tpc.SUITES]
