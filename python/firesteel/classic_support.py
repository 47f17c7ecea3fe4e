"""Which names of classic PySpark work, and what to use instead of the others. It needs neither PySpark nor a server."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _advice(*groups: tuple[str, str]) -> dict[str, str]:
    return {name: advice for names, advice in groups for name in names.split()}


# By class. Any other public name of these classes is refused.
SUPPORTED = {
    "SparkContext": _names("""
        accumulator addArchive addFile addJobTag addPyFile appName applicationId broadcast cancelAllJobs cancelJobGroup
        cancelJobsWithTag clearJobTags defaultMinPartitions defaultParallelism emptyRDD getCheckpointDir getConf
        getJobTags getLocalProperty getOrCreate getSystemProperty listArchives listFiles master parallelize pythonVer
        range removeJobTag runJob setCheckpointDir setInterruptOnCancel setJobDescription setJobGroup setLocalProperty
        setLogLevel setSystemProperty sparkUser startTime stop textFile uiWebUrl union version wholeTextFiles
    """),
    "RDD": _names("""
        aggregate aggregateByKey cache cartesian checkpoint coalesce cogroup collect collectAsMap combineByKey context
        count countByKey countByValue ctx distinct filter first flatMap flatMapValues fold foldByKey foreach
        foreachPartition fullOuterJoin getNumPartitions getStorageLevel glom groupBy groupByKey groupWith histogram id
        intersection isCheckpointed isEmpty isLocallyCheckpointed is_cached is_checkpointed join keyBy keys
        leftOuterJoin
        localCheckpoint lookup map mapPartitions mapPartitionsWithIndex mapPartitionsWithSplit mapValues max mean min
        name partitionBy partitioner persist randomSplit reduce reduceByKey reduceByKeyLocally repartition
        repartitionAndSortWithinPartitions rightOuterJoin sample sampleByKey sampleStdev sampleVariance saveAsTextFile
        setName sortBy sortByKey stats stdev subtract subtractByKey sum take takeOrdered takeSample toDF
        toLocalIterator top treeAggregate treeReduce union unpersist values variance zip zipWithIndex zipWithUniqueId
    """),
}

_READ = "Use `spark.read` with Parquet, Delta, CSV, JSON or text."
_WRITE = "Use `toDF().write` with Parquet, Delta, CSV, JSON or text."
_NO_JVM = "There is no JVM. Use the Python methods."

# By class, then by attribute.
REFUSED = {
    "SparkContext": _advice(
        ("hadoopFile hadoopRDD newAPIHadoopFile newAPIHadoopRDD pickleFile sequenceFile", _READ),
        ("binaryFiles binaryRecords", "Put the paths in a DataFrame, and open them in a UDF."),
        ("statusTracker", "Use `df.observe` to count rows, and `df.explain()` to see a plan."),
        ("dump_profiles show_profiles", "Use `df.explain()` to see which functions run in Python."),
        ("resources", "Use `defaultParallelism` for the number of cores."),
    ),
    "RDD": _advice(
        ("saveAsHadoopDataset saveAsHadoopFile saveAsNewAPIHadoopDataset saveAsNewAPIHadoopFile", _WRITE),
        ("saveAsPickleFile saveAsSequenceFile getCheckpointFile", _WRITE),
        ("countApprox", "Use `count()`."),
        ("sumApprox", "Use `sum()`."),
        ("meanApprox", "Use `mean()`."),
        ("countApproxDistinct", "Use `approx_count_distinct` on a DataFrame."),
        ("pipe", "Start the command with `subprocess` in `mapInPandas` or `mapPartitions`."),
        ("barrier getResourceProfile withResources", "Use `mapInPandas` or `mapPartitions`."),
        ("toDebugString", "Use `explain()` on a DataFrame."),
        ("collectWithJobGroup", "Use `setJobGroup`, then `collect()`."),
        ("cleanShuffleDependencies", "A shuffle's rows are freed when no RDD refers to them."),
        ("_jrdd", _NO_JVM),
    ),
    "DataFrame": _advice(("_jdf", _NO_JVM)),
    "SparkSession": _advice(("_jsparkSession _jconf", _NO_JVM)),
}

# What `_jvm` has. Each is a class.
JAVA_CLASSES = _names("""
    org.apache.log4j.Level org.apache.log4j.LogManager org.apache.log4j.Logger org.apache.logging.log4j.Level
    org.apache.logging.log4j.LogManager org.slf4j.LoggerFactory
""")

# By prefix of a name under `_jvm`. The first match counts.
REFUSED_JAVA = {
    "org.apache.hadoop.fs": "Use `os` and `shutil`, `pyarrow.fs`, or `df.inputFiles()`.",
    "": "There is no JVM.",
}


def advice(owner: str, name: str) -> str:
    return REFUSED.get(owner, {}).get(name, "")


def java_advice(path: str) -> str:
    return next(advice for prefix, advice in REFUSED_JAVA.items() if path.startswith(prefix))
