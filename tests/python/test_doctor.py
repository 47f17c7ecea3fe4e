"""`firesteel doctor` and `firesteel.doctor(df)`, as a user meets them."""

import json
import subprocess
import sys
import textwrap

import pytest

from conftest import environment
from doctor_inputs import MIB, Log, adaptive, doctor, scan, task

UDF = "BatchEvalPython [shout(a#1)#8], [pythonUDF0#9]"
ONE_TASK = adaptive("Coalesce 1", scan())


def python(*arguments, text=""):
    command = [sys.executable, *arguments]
    return subprocess.run(command, input=text, env=environment(), capture_output=True, text=True, check=True).stdout


def test_the_text_report():
    assert doctor("-", text=adaptive(scan())).stdout == b"No findings in 1 plan.\n"
    assert doctor("-", text=ONE_TASK).stdout.decode() == textwrap.dedent("""\
        1 finding in 1 plan.

        1. [medium] One task does all the work  too-few-partitions
           At     Coalesce 1
           Why    coalesce(1) puts all rows into 1 partition. One core does the work before and after it,
                  and the others wait.
           Fix    Remove coalesce(1).
                    sales.write.parquet(path)  # without .coalesce(1)
        """)


@pytest.mark.parametrize("output_format", ["text", "json"])
def test_control_characters_do_not_reach_the_terminal(output_format):
    plan = adaptive(UDF.replace("shout", "\x1b[2J\x07\x9b\u202e"), scan()).encode().replace(b"a#1", b"\xff#1")
    output = doctor("-", "--format", output_format, text=plan).stdout.decode()
    assert "\\u001b[2j" in output.lower() and output.replace("\n", "").isprintable()


@pytest.mark.parametrize(("severity", "status"), [("low", 1), ("medium", 1), ("high", 0)])
def test_fail_on(severity, status):
    assert doctor("-", "--fail-on", severity, text=ONE_TASK).returncode == status


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a plan"),
        (["-", "-"], "only one input"),
        (["-", "--format", "xml"], "--format takes"),
        (["-", "--fail-on", "any"], "--fail-on takes"),
        (["missing\x1b"], "missing\\u001b: No such file"),
        (["."], "no events_N_* files"),
    ],
)
def test_bad_arguments(arguments, message):
    result = doctor(*arguments)
    assert result.returncode == 2 and message in result.stderr.decode()


def test_two_plans_are_compared(tmp_path):
    before = tmp_path / "before.txt"
    before.write_text(adaptive("Coalesce 1", UDF, scan()))
    after = adaptive(UDF.replace("#8", "#80"), scan("day.csv.gz", kind="csv"))
    comparison = json.loads(doctor(before, "-", "--format", "json", text=after).stdout)
    rules = [[finding["rule"] for finding in comparison[group]] for group in ("gone", "stayed", "came")]
    assert rules == [["too-few-partitions"], ["python-udf"], ["unsplittable-file"]]
    assert comparison["changes"] == [{"name": "Coalesce", "unit": "count", "before": 1, "after": 0}]
    assert doctor(before, "-", "--fail-on", "low", text=adaptive(scan())).returncode == 0


def test_two_runs_are_compared(tmp_path):
    before = tmp_path / "before"
    before.write_text(str(Log().query(tasks=[task(spilled=20 * MIB)])))
    lines = doctor(before, "-", text=str(Log().query())).stdout.decode().splitlines()
    assert lines[0] == "1 finding went away, 0 stayed, 0 came."
    assert lines[-1].split() == ["spill", "20.0", "MiB", "0", "B"]


def test_the_launcher_passes_the_command_on():
    assert python("-m", "firesteel", "doctor", "-", text=ONE_TASK).startswith("1 finding")


def test_a_frame_is_diagnosed_from_python():
    script = """
        import json, sys
        import firesteel

        class Frame:
            plan = sys.stdin.read()
            explain = None

            def _explain_string(self, mode):
                return "== Optimized Logical Plan ==\\nRelation [a#1] csv\\n\\n" * (mode == "cost") + self.plan

        first, second = firesteel.doctor(Frame()), firesteel.doctor(Frame())
        print(json.dumps([[finding.rule for finding in first.findings], str(second), second._repr_html_()]))
    """
    plan = adaptive(UDF.replace("shout", "<script>"), scan())
    rules, text, html = json.loads(python("-c", textwrap.dedent(script), text=plan))
    assert rules == ["python-udf"] and text.startswith("1 finding in 1 plan.")
    assert "&lt;script&gt; runs in Python" in html and "<script>" not in html
