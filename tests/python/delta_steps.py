"""One of each kind of operation on a Delta table, in an order in which they can follow one another."""

PEOPLE = """
SELECT id, CASE WHEN id % 7 = 0 THEN NULL ELSE array('a b', 'x/y=1%', 'é+:\u00a0(&)')[id % 3] END AS part,
       date_add(DATE'2024-02-27', int(id % 2)) AS day, concat(repeat('n', int(id % 40)), 'é', id) AS name,
       CASE WHEN id = 5 THEN double('NaN') WHEN id % 11 = 0 THEN NULL ELSE id / 4 END AS score, float(id / 3) AS ratio,
       CAST(id * 1.25 AS decimal(9, 2)) AS price, CAST(id AS decimal(30, 4)) * -1 AS wide, id % 2 = 0 AS flag,
       timestamp_micros(1700000000123456 + id * 1000001) AS seen, binary(string(id)) AS raw, tinyint(id % 100) AS tiny,
       IF(id % 5 = 0, NULL, named_struct('a', int(id), 'b', string(id))) AS pair, array(id, NULL) AS list,
       map('k', id) AS notes
FROM range({}, {}, 1, 1)
"""

# Each is asked of every reader, since statistics and partition values decide which files it opens.
FILTERS = [
    "id < 20",
    "score > 1000 OR score IS NULL",
    "name > 'nnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnn'",
    "seen >= timestamp '2023-11-14 22:13:59.123495'",
    "part = 'x/y=1%' AND price >= 50",
]


def people(first, end):
    return PEOPLE.format(first, end)


def save(query, mode, **options):
    def step(spark, path):
        spark.sql(query).write.format("delta").mode(mode).partitionBy("part", "day").options(**options).save(path)

    return step


def sql(statement):
    return lambda spark, path: [tuple(row) for row in spark.sql(statement.replace("{}", f"delta.`{path}`")).collect()]


def quietly(statement):
    """For a result that depends on how rows lie in files."""
    return lambda spark, path: spark.sql(statement.replace("{}", f"delta.`{path}`")) and None


def vacuum(spark, path):
    spark.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", "false")
    spark.sql(f"VACUUM delta.`{path}` RETAIN 0 HOURS")


STEPS = {
    "create": save(people(0, 40), "error"),
    "append": save(people(40, 60), "append", txnAppId="loader", txnVersion=1, userMetadata="second"),
    "repeated append": save(people(40, 60), "append", txnAppId="loader", txnVersion=1),
    "delete": sql("DELETE FROM {} WHERE id % 10 = 3"),
    "update": sql("UPDATE {} t SET score = score + 1, t.pair.b = 'new', part = 'moved' WHERE id BETWEEN 8 AND 12"),
    "upsert": sql(
        f"MERGE INTO {{}} t USING ({people(50, 70)}) s ON t.id = s.id "
        "WHEN MATCHED AND s.id = 51 THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    ),
    "merge by source": sql(
        "MERGE INTO {} t USING (SELECT id * 2 AS id FROM range(50)) s ON t.id = s.id "
        "WHEN MATCHED AND t.id < 6 THEN UPDATE SET name = 'low' "
        "WHEN NOT MATCHED AND id > 94 THEN INSERT (id, name) VALUES (id, 'high') "
        "WHEN NOT MATCHED BY SOURCE AND id > 62 THEN DELETE "
        "WHEN NOT MATCHED BY SOURCE AND id < 4 THEN UPDATE SET tiny = 0"
    ),
    "replace where": save(people(20, 24), "overwrite", replaceWhere="id >= 20 AND id < 30"),
    "dynamic overwrite": save(people(100, 102), "overwrite", partitionOverwriteMode="dynamic"),
    "merge schema": save(f"SELECT *, 'x' AS extra FROM ({people(110, 115)})", "append", mergeSchema=True),
    "merge with evolution": sql(
        "MERGE WITH SCHEMA EVOLUTION INTO {} t USING (SELECT id, 1 AS more FROM range(113, 117)) s ON t.id = s.id "
        "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    ),
    "add columns": sql("ALTER TABLE {} ADD COLUMNS (note string COMMENT 'why' AFTER id, pair.c int)"),
    "add constraint": sql("ALTER TABLE {} ADD CONSTRAINT sane CHECK (id >= 0)"),
    "set properties": sql("ALTER TABLE {} SET TBLPROPERTIES (owner_team = 'us', delta.checkpointInterval = 3)"),
    "insert": sql("INSERT INTO {} (id, note) VALUES (200, 'one')"),
    "compact": quietly("OPTIMIZE {}"),
    "z-order": quietly("OPTIMIZE {} WHERE day = '2024-02-27' ZORDER BY (id, name)"),
    "restore": quietly("RESTORE TABLE {} TO VERSION AS OF 3"),
    "overwrite": save(people(0, 45), "overwrite"),
    "vacuum": vacuum,
    "add feature": sql("ALTER TABLE {} SET TBLPROPERTIES ('delta.feature.timestampNtz' = 'supported')"),
    "overwrite schema": save(
        f"SELECT *, timestamp_ntz'2024-01-01 00:00:00.000001' AS wall FROM ({people(0, 45)})",
        "overwrite",
        overwriteSchema=True,
    ),
}


def rows_of(frame):
    return sorted(map(repr, frame.collect()))
