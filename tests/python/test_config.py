"""A session's settings."""

import pytest
from pyspark.errors import IllegalArgumentException, PySparkException, UnsupportedOperationException


def test_set_get_and_unset(spark):
    assert spark.conf.get("spark.sql.shuffle.partitions") == "200"
    assert spark.conf.get("spark.sql.shuffle.partitions", "7") == "7"
    spark.conf.set("spark.sql.shuffle.partitions", 8)
    spark.conf.set("team.owner", "ops")
    assert spark.conf.get("spark.sql.shuffle.partitions", "7") == "8"
    assert spark.conf.getAll["team.owner"] == "ops"
    spark.conf.unset("spark.sql.shuffle.partitions")
    assert spark.conf.get("spark.sql.shuffle.partitions") == "200"
    assert spark.conf.isModifiable("spark.sql.ansi.enabled") and not spark.conf.isModifiable("team.owner")


def test_an_unknown_key(spark):
    assert spark.conf.get("no.such.key", None) is None
    with pytest.raises(PySparkException) as raised:
        spark.conf.get("no.such.key")
    assert raised.value.getCondition() == "SQL_CONF_NOT_FOUND"


def test_the_zone_defaults_to_the_servers(start_server):
    spark = start_server(TZ="Asia/Tehran").connect()
    spark.conf.unset("spark.sql.session.timeZone")
    assert spark.conf.get("spark.sql.session.timeZone") == "Asia/Tehran"


@pytest.mark.parametrize(
    ("key", "value", "condition"),
    [
        ("spark.sql.ansi.enabled", "maybe", "TYPE_MISMATCH"),
        ("spark.sql.shuffle.partitions", "many", "TYPE_MISMATCH"),
        ("spark.sql.autoBroadcastJoinThreshold", "10 furlongs", "TYPE_MISMATCH"),
        ("spark.sql.timestampType", "TIMESTAMP", "OUT_OF_RANGE_OF_OPTIONS"),
        ("spark.sql.session.timeZone", "Mars/Olympus", "TIME_ZONE"),
    ],
)
def test_an_invalid_value(spark, key, value, condition):
    before = spark.conf.get(key)
    with pytest.raises(IllegalArgumentException) as raised:
        spark.conf.set(key, value)
    assert raised.value.getCondition() == f"INVALID_CONF_VALUE.{condition}"
    assert spark.conf.get(key) == before


@pytest.mark.parametrize(
    ("key", "default", "other"),
    [
        ("spark.sql.legacy.timeParserPolicy", "corrected", "LEGACY"),
        ("spark.sql.legacy.followThreeValuedLogicInArrayExists", "true", "false"),
        ("spark.sql.legacy.allowNegativeScaleOfDecimal", "FALSE", "true"),
        ("spark.sql.parquet.writeLegacyFormat", "false", "true"),
    ],
)
def test_a_setting_that_would_change_results_is_refused(spark, key, default, other):
    spark.conf.set(key, default)
    with pytest.raises(UnsupportedOperationException, match=key):
        spark.conf.set(key, other)
    with pytest.raises(UnsupportedOperationException, match=key):
        spark.conf._set_all({key: other}, silent=True)
