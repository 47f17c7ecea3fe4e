"""A team's PySpark test suite, which test_classic.py runs under `firesteel run -m pytest`."""

import pytest
from pyspark.sql import SparkSession


@pytest.fixture(scope="session")
def spark():
    session = SparkSession.builder.master("local[2]").appName("suite").getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def sc(spark):
    return spark.sparkContext
