"""The statements in tests/cases give the answers recorded from Spark, with the optimizer and without."""

import json

import pytest

from record import FOLDER, answers


@pytest.mark.parametrize("excluded_rules", ["", "*"], ids=["optimized", "plain"])
@pytest.mark.parametrize("area", sorted(path.stem for path in FOLDER.glob("*.sql")))
def test_recorded_answers(spark, area, excluded_rules, tmp_path):
    spark.conf.set("spark.sql.warehouse.dir", str(tmp_path))
    spark.conf.set("spark.firesteel.optimizer.excludedRules", excluded_rules)
    recorded = json.loads((FOLDER / f"{area}.json").read_text("utf-8"))
    wrong = [
        f"{statement}\n  Spark: {wanted}\n  ours:  {got}"
        for (statement, got), wanted in zip(answers(spark, area), recorded, strict=True)
        if got != wanted
    ]
    assert not wrong, "\n".join(wrong)
