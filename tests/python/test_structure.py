"""Rules about the source tree itself."""

import re

from conftest import ROOT

ORDER = """base data text io functions plan eval formats catalog sql udf analyze optimize exec cluster doctor session
    api connect ui cli"""
LAYERS = ORDER.split()
SOURCES = sorted(path for path in (ROOT / "src").rglob("*") if path.suffix in (".c", ".h", ".cpp"))


def test_layers_include_only_downward():
    upward = [
        f"{path.relative_to(ROOT)} includes {included}"
        for path in SOURCES
        for included in re.findall(r'#include "(\w+)/', path.read_text())
        if LAYERS.index(included) > LAYERS.index(path.relative_to(ROOT).parts[1])
    ]
    assert SOURCES and not upward


def test_every_condition_that_is_raised_is_listed():
    listed = set(re.findall(r'\{"(\w+)"', (ROOT / "src/base/conditions.c").read_text()))
    raising = re.compile(
        r'(?:fs_fail|error_set|error_wrap|_fail|fail_if_ansi|fail_unless_try)\([^";]*"([A-Z_0-9]{6,})[."]'
    )
    raised = {name for path in SOURCES for name in raising.findall(path.read_text())}
    assert len(raised) > 100 and not raised - listed
