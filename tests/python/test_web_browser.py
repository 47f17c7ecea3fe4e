"""The web page and the doctor's HTML report, in headless Chromium."""

import itertools
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

from conftest import BINARY, Server
from processes import wait_until
from web_page import ENDLESS_QUERY, Browser, Page, wide_query

pytestmark = pytest.mark.browser

MARKUP = '</script><!--<img src=x onerror="window.ran=1">&amp;'
HEALTHY_PLAN = """== Physical Plan ==
*(1) Project [upper(name#1) AS loud#4]
+- FileScan parquet [name#1] Batched: true, DataFilters: [], Format: Parquet, Location: InMemoryFileIndex(1 paths)\
[file:/data/people], PartitionFilters: [], PushedFilters: [], ReadSchema: struct<name:string>
"""
SLOW_PLAN = HEALTHY_PLAN.replace(
    "[upper(name#1) AS loud#4]\n", "[pythonUDF0#5 AS loud#4]\n+- BatchEvalPython [shout(name#1)#3], [pythonUDF0#5]\n   "
)


@pytest.fixture(scope="module")
def server():
    started = Server("--ui-port", "0", "--threads", "2")
    yield started
    started.stop()


@pytest.fixture(scope="module")
def page(server):
    return Page.of(server)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.driver.quit()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.errors() == []
    chromium.driver.get("about:blank")


@pytest.fixture
def open_report(browser, tmp_path):
    """Shows what `firesteel doctor --format html` makes of one input or two."""

    def show(*inputs):
        paths = [tmp_path / f"input{index}" for index in range(len(inputs))]
        for path, text in zip(paths, inputs, strict=True):
            path.write_text(text)
        with open(tmp_path / "report.html", "w") as report:
            subprocess.run([BINARY, "doctor", *paths, "--format", "html"], stdout=report, check=True)
        browser.driver.get((tmp_path / "report.html").as_uri())

    return show


def assert_markup_stayed_text(browser):
    assert not browser.all("img") and browser.driver.execute_script("return window.ran") is None


def test_the_page_opens_only_with_the_token(browser, page, spark):
    spark.sql("SELECT 'confidential'").collect()
    for url in (page.url.partition("?")[0], page.url + "0"):
        browser.driver.get(url)
        assert browser.texts("body") == ["The token is missing or wrong. Use the URL that the server printed."]
    browser.driver.get(page.url)
    browser.wait_for_text(".query", "confidential")


def test_sql_names_paths_and_errors_stay_text(browser, page, spark, tmp_path):
    folder = tmp_path / "<img src=x onerror=ran=1>"
    spark.range(3).toDF(MARKUP).write.parquet(str(folder))
    spark.read.parquet(str(folder)).collect()
    browser.driver.get(page.url)
    browser.wait_for_text(".node", MARKUP)
    browser.wait_for_text("h1", folder.name)
    assert_markup_stayed_text(browser)

    sql = f"SELECT raise_error('{MARKUP}')"
    with pytest.raises(PySparkException):
        spark.sql(sql).collect()
    browser.wait_for_text("#error", MARKUP)
    assert browser.texts("#sql") == [sql]
    assert_markup_stayed_text(browser)


def test_a_running_query_advances_and_can_be_cancelled(browser, page, spark):
    browser.driver.get(page.url)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(spark.sql(ENDLESS_QUERY).collect)
        try:
            browser.wait_for_text("header .progress", "% of step 1")

            def advance():
                return browser.one("header .meter > span").get_attribute("style"), browser.texts(".node")[-1]

            first = advance()
            wait_until(lambda: all(now != before for now, before in zip(advance(), first, strict=True)))
            browser.one("#cancel").click()
            assert "OPERATION_CANCELED" in str(running.exception(30))
        finally:
            spark.interruptAll()
    browser.wait_for_text("header .state", "cancelled")
    assert not browser.all("#cancel")


def test_the_costliest_of_200_operators_is_in_sight_at_once(browser, page, spark):
    spark.sql(wide_query(40)).collect()
    browser.driver.get(page.url)
    browser.wait_for_text(".node.costliest", "sha2")
    assert len(browser.all(".node")) > 200
    assert browser.is_in_sight(".node.costliest")
    assert "sha2" in browser.texts("#costliest")[0]
    corners = browser.driver.execute_script(
        "return [...document.querySelectorAll('.node')].map((n) => [n.offsetTop, n.offsetLeft, n.offsetWidth]).sort("
        "(a, b) => a[0] - b[0] || a[1] - b[1])"
    )
    assert all(a[0] < b[0] or a[1] + a[2] < b[1] for a, b in itertools.pairwise(corners))

    assert not browser.is_in_sight(".node:last-child")
    browser.one(".zoom button:last-child").click()
    assert browser.is_in_sight(".node:last-child") and browser.is_in_sight(".node.costliest")
    browser.all(".rank")[1].click()
    assert browser.is_in_sight(".node.selected:not(.costliest)")


def test_the_timeline_shows_one_slow_partition(browser, page, spark):
    @F.udf("long")
    def dawdle(number):
        time.sleep(1.5 if number == 15 else 0.01)
        return number

    spark.range(0, 16, 1, 16).select(dawdle("id"), F.spark_partition_id()).collect()
    browser.driver.get(page.url)
    browser.wait_for_text("#timeline .skew", "the median")
    assert len(browser.all(".task.skewed")) >= 1 and len(browser.all(".task")) >= 16


def test_the_optimizers_rewrites_are_listed(browser, page, spark):
    spark.range(10).select(F.udf(lambda number: number + 1, "long")("id")).collect()
    browser.driver.get(page.url)
    browser.wait_for_text("#rewrites", "CompilePython")


def test_the_cache_is_listed(browser, page, spark):
    spark.range(5000).selectExpr("id * 2 AS twice").cache().count()
    browser.driver.get(page.url)
    browser.wait_for_text("#engine .cached", "5K rows")


def test_a_pasted_plan_gets_its_findings_pinned(browser, page):
    browser.driver.get(page.url)
    browser.one("#open-paste").click()
    browser.one("textarea").send_keys("not a plan")
    browser.one("#diagnose").click()
    browser.wait_for_text("#paste .error", "plan")

    browser.one("textarea").clear()
    browser.one("textarea").click()
    browser.driver.execute_cdp_cmd("Input.insertText", {"text": SLOW_PLAN})
    browser.one("#diagnose").click()
    browser.wait_for_text(".finding", "python-udf")
    assert browser.texts(".node:has(.pin) b.clip") == ["BatchEvalPython"] and browser.is_in_sight(".node .pin")


def test_the_report_stands_alone(browser, open_report):
    open_report(SLOW_PLAN.replace("/data/people", MARKUP))
    browser.wait_for_text(".finding", "shout")
    browser.wait_for_text(".node", MARKUP)
    assert_markup_stayed_text(browser)
    assert browser.driver.execute_script("return performance.getEntriesByType('resource')") == []


def test_the_report_compares_two_plans(browser, open_report):
    open_report(SLOW_PLAN, HEALTHY_PLAN)
    browser.wait_for_text("#gone", "shout")
    assert len(browser.all(".node")) == 2 and not browser.all(".finding")
    browser.one("#before").click()
    assert len(browser.all(".node")) == 3 and len(browser.all(".finding")) == 1


def task_end(index, seconds, shuffle_bytes):
    return {
        "Event": "SparkListenerTaskEnd",
        "Stage ID": 0,
        "Stage Attempt ID": 0,
        "Task Type": "ResultTask",
        "Task End Reason": {"Reason": "Success"},
        "Task Info": {"Index": index, "Launch Time": 1000 + index, "Finish Time": 1000 + index + seconds * 1000},
        "Task Metrics": {
            "Executor Run Time": seconds * 1000,
            "Shuffle Read Metrics": {"Remote Bytes Read": shuffle_bytes, "Local Bytes Read": 0},
        },
    }


def test_the_report_of_a_log_shows_skew(browser, open_report):
    stage = {"Stage ID": 0, "Stage Name": "count at job.py:7", "Submission Time": 1000, "Completion Time": 41300}
    events = [
        {"Event": "SparkListenerApplicationStart", "App Name": "job", "Timestamp": 1000},
        *(task_end(index, 2, 2 << 20) for index in range(300)),
        task_end(300, 40, 1 << 30),
        {"Event": "SparkListenerStageCompleted", "Stage Info": stage},
    ]
    open_report("".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events))
    browser.wait_for_text(".finding", "data-skew")
    browser.wait_for_text("#timeline .skew", "skew: 20")
    assert len(browser.all(".task.skewed")) == 1 and browser.is_in_sight("#timeline .pin")
