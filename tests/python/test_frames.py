"""DataFrame calls give the answers recorded from Spark in tests/cases/frames, through the server and the launcher."""

import pytest

from record_frames import FRAMES, differences

AREAS = sorted(path.stem for path in FRAMES.glob("*.txt"))


@pytest.mark.parametrize("area", AREAS)
def test_recorded_answers(spark, area):
    wrong = differences(spark, area)
    assert not wrong, "\n".join(wrong)


# In Spark too, the columns and rows that reach a `repartition(n)` decide where each row goes.
@pytest.mark.parametrize("area", [area for area in AREAS if area != "partitions"])
def test_recorded_answers_without_the_optimizer(spark, area):
    spark.conf.set("spark.firesteel.optimizer.excludedRules", "*")
    wrong = differences(spark, area)
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("area", AREAS)
def test_recorded_answers_with_pinned_frames(run_job, area):
    job = """
        import sys
        from pyspark.sql import SparkSession
        sys.path.insert(0, sys.argv[1])
        from record_frames import differences
        print(*differences(SparkSession.builder.getOrCreate(), sys.argv[2]), sep="\\n")
    """
    assert not run_job(job, str(FRAMES.parent), area).stdout.strip()
