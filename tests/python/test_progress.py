"""Spark's progress protocol, and the bar that `firesteel run` draws from it."""

import threading

import pytest
from pyspark.errors import PySparkException
from pyspark.sql.connect import proto

from processes import wait_until
from terminal_job import TerminalJob
from web_page import ENDLESS_QUERY

# Cancels its query at the third report, so that it lasts long enough on any machine.
JOB = f"""
    import contextlib, io
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.getOrCreate()
    frame = spark.sql("{ENDLESS_QUERY}")
    reports = []

    def count_reports(stages, inflight_tasks, operation_id, done):
        reports.append(done)
        if len(reports) == 3:
            spark.interruptAll()

    spark.registerProgressHandler(count_reports)
    with contextlib.redirect_stderr(io.StringIO()) as captured, contextlib.suppress(Exception):
        frame.collect()
    print(reports[:3], repr(captured.getvalue()))
"""
JOB_OUTPUT = "[False, False, False] ''\n"


def test_a_handler_follows_a_long_query(spark, tmp_path):
    spark.range(1000).write.parquet(str(tmp_path / "ids"))
    spark.read.parquet(str(tmp_path / "ids")).createTempView("ids")
    reports = []
    spark.registerProgressHandler(lambda **report: reports.append(report))

    def stop_once_it_advances():
        wait_until(lambda: len({stage.num_completed_tasks for report in reports for stage in report["stages"]}) > 2)
        spark.interruptAll()

    stopper = threading.Thread(target=stop_once_it_advances)
    stopper.start()
    with pytest.raises(PySparkException, match="OPERATION_CANCELED"):
        spark.sql(f"{ENDLESS_QUERY} WHERE id NOT IN (SELECT id FROM ids)").collect()
    stopper.join()

    running = [report for report in reports if not report["done"]]
    (first,), (last,) = running[0]["stages"], running[-1]["stages"]
    assert first.num_completed_tasks < last.num_completed_tasks < last.num_tasks
    assert last.num_bytes_read > 0 and not last.done
    assert running[-1]["inflight_tasks"] > 0 and running[-1]["operation_id"] and reports[-1]["done"]


def test_a_client_reattaches_after_a_report(spark):
    client = spark.client
    request = client._execute_plan_request_with_metadata()
    request.plan.CopyFrom(spark.sql(ENDLESS_QUERY)._plan.to_proto(client))
    request.request_options.add().reattach_options.reattachable = True
    metadata = client._builder.metadata()
    first_stream = client._stub.ExecutePlan(request, metadata=metadata)
    first = next(first_stream)
    first_stream.cancel()

    reattach = proto.ReattachExecuteRequest(
        session_id=request.session_id,
        user_context=request.user_context,
        operation_id=first.operation_id,
        last_response_id=first.response_id,
    )
    second = next(client._stub.ReattachExecute(reattach, metadata=metadata))
    assert first.HasField("execution_progress") and second.HasField("execution_progress")
    assert second.response_id != first.response_id and second.session_id == request.session_id
    assert spark.interruptAll() == [first.operation_id]


def test_captured_output_has_no_bar(run_job):
    job = run_job(JOB)
    assert (job.stdout, job.stderr) == (JOB_OUTPUT, "")


def test_a_terminal_gets_a_bar_that_is_erased(tmp_path):
    with TerminalJob(tmp_path, JOB) as job:
        assert job.finish() == JOB_OUTPUT
        assert "% of step 1" in job.screen and job.screen.endswith("\r\x1b[K") and "\n" not in job.screen


def test_sparks_setting_turns_the_bar_off(tmp_path):
    with TerminalJob(tmp_path, JOB, "--conf", "spark.ui.showConsoleProgress=false") as job:
        assert (job.finish(), job.screen) == (JOB_OUTPUT, "")
