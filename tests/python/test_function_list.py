"""The function table, against Spark's list of names and the page that it generates."""

import re
import subprocess

import pytest
from pyspark.errors import AnalysisException, PySparkException

from conftest import BINARY, ROOT

PAGE = (ROOT / "docs/functions.md").read_text()


def test_the_page_is_current():
    printed = subprocess.run([BINARY, "functions"], capture_output=True, text=True, check=True).stdout
    assert printed == PAGE, "run `make docs`"


def test_each_of_sparks_functions_is_listed_or_refused(spark):
    of_spark = (ROOT / "tests/cases/spark_functions.txt").read_text().split()  # its SHOW FUNCTIONS
    refused = re.findall(r"`([a-z_0-9]+)`", PAGE.split("## Not supported")[1])
    listed = [row.function for row in spark.sql("SHOW FUNCTIONS").collect()]
    assert sorted(listed + refused) == of_spark
    for name in refused:
        with pytest.raises(PySparkException, match=f"UNSUPPORTED_BY_FIRESTEEL.*`{name}`"):
            spark.sql(f"SELECT {name}(1)")


@pytest.mark.parametrize("name", ["st_nothing", "xpath_", "product", "array_item", "likeany", "range"])
def test_other_names_are_unresolved(spark, name):
    with pytest.raises(AnalysisException, match="UNRESOLVED_ROUTINE"):
        spark.sql(f"SELECT {name}(1)")
