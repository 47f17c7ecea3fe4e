"""The plan of a frame of a real Spark session, classic or Connect. Getting it runs no job."""

from typing import Any

PHYSICAL_HEADER = "== Physical Plan =="


def explained(frame: Any, mode: str) -> str:
    """What `frame.explain(mode)` prints. Capturing that would also capture the output of other threads."""
    if hasattr(type(frame), "_explain_string"):
        return str(frame._explain_string(mode=mode))
    return str(frame._sc._jvm.PythonSQLUtils.explainString(frame._jdf.queryExecution(), mode))


def text_of(frame: Any) -> str:
    """Cost mode has the estimated sizes. Formatted mode cuts no field short, and has the measured sizes after a run."""
    if not hasattr(type(frame), "explain"):
        raise TypeError(f"The doctor takes a DataFrame, not {type(frame).__name__}.")
    estimates, _, _ = explained(frame, "cost").partition(f"\n{PHYSICAL_HEADER}\n")
    return f"{estimates}\n{explained(frame, 'formatted')}"
