"""The flags of `spark-submit`, as the settings that they stand for."""

import argparse
import os
import re

_SETTINGS = {
    "--master": "spark.master",
    "--name": "spark.app.name",
    "--remote": "spark.remote",
    "--py-files": "spark.submit.pyFiles",
    "--files": "spark.files",
    "--archives": "spark.archives",
}
# These size or place a cluster's processes.
_FOR_A_CLUSTER = {
    "--deploy-mode": "spark.submit.deployMode",
    "--driver-class-path": "spark.driver.extraClassPath",
    "--driver-cores": "spark.driver.cores",
    "--driver-java-options": "spark.driver.extraJavaOptions",
    "--driver-library-path": "spark.driver.extraLibraryPath",
    "--driver-memory": "spark.driver.memory",
    "--exclude-packages": "spark.jars.excludes",
    "--executor-cores": "spark.executor.cores",
    "--executor-memory": "spark.executor.memory",
    "--jars": "spark.jars",
    "--num-executors": "spark.executor.instances",
    "--packages": "spark.jars.packages",
    "--queue": "spark.yarn.queue",
    "--repositories": "spark.jars.repositories",
    "--total-executor-cores": "spark.cores.max",
}
_REFUSED = {
    "--class": "there is no JVM",
    "--keytab": "there is no Kerberos",
    "--principal": "there is no Kerberos",
    "--proxy-user": "the job runs as you",
    "--kill": "the driver runs here",
    "--status": "the driver runs here",
}
_BUILT_IN_LIBRARY = re.compile(r"(.*[:/])?(delta-(spark|core|storage)|hadoop-(aws|client|common)|aws-java-sdk)[^/]*")


def add_to(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("as for spark-submit", f"Only for a cluster: {', '.join(_FOR_A_CLUSTER)}.")
    group.add_argument("--conf", "-c", metavar="KEY=VALUE", action="append", default=[], help="a setting")
    group.add_argument("--properties-file", metavar="FILE", help="settings, one on each line")
    for flag, key in _SETTINGS.items():
        group.add_argument(flag, dest=flag, metavar="VALUE", help=f"sets {key}")
    for flag in (*_FOR_A_CLUSTER, *_REFUSED):
        group.add_argument(flag, dest=flag, help=argparse.SUPPRESS)
    group.add_argument("--verbose", "-v", "--supervise", action="store_true", help=argparse.SUPPRESS)


def _read_properties(path: str) -> dict[str, str]:
    with open(path, encoding="utf-8") as file:
        text = re.sub(r"\\\n\s*", "", file.read())
    entries = re.findall(r"^[ \t]*(spark\.[^\s=:]+)[ \t]*[=:]?(.*)", text, re.MULTILINE)
    return {key: value.strip() for key, value in entries}


def is_local(master: str) -> bool:
    return master.partition("[")[0] == "local"


def listed(value: object) -> list[str]:
    """The items of a setting that holds several."""
    return [item.strip() for item in str(value or "").split(",") if item.strip()]


def settings(options: argparse.Namespace) -> dict[str, str]:
    """As in Spark, a flag overrides `--conf`, which overrides the file. Raises ValueError or OSError."""
    given = {flag: value for flag, value in vars(options).items() if value is not None}
    for flag in given.keys() & _REFUSED.keys():
        raise ValueError(f"{flag} is not supported: {_REFUSED[flag]}")
    for flag in ("--jars", "--packages"):
        for library in listed(given.get(flag)):
            if not _BUILT_IN_LIBRARY.fullmatch(library) and not library.startswith("software.amazon.awssdk:"):
                raise ValueError(f"{flag} {library} is not supported: there is no JVM. Delta Lake and S3 are built in")

    found = _read_properties(options.properties_file) if options.properties_file else {}
    for entry in options.conf:
        key, equals, found[key] = entry.partition("=")
        if not equals:
            raise ValueError(f"--conf {entry} is not of the form KEY=VALUE")
    found |= {key: given[flag] for flag, key in (_SETTINGS | _FOR_A_CLUSTER).items() if flag in given}
    for key in found.keys() & {"spark.archives", "spark.files", "spark.submit.pyFiles"}:
        found[key] = ",".join(path if ":/" in path else os.path.abspath(path) for path in listed(found[key]))
    return found
