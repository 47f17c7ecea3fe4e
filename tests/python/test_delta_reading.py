"""Logs that are made by hand, after the protocol."""

import base64
import json
import os
import struct
import uuid
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import PySparkException

Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
B85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"


def field(name, kind="long", **notes):
    return {"name": name, "type": kind, "nullable": True, "metadata": {f"delta.{k}": v for k, v in notes.items()}}


def protocol(*features):
    lists = {"readerFeatures": features, "writerFeatures": features}
    return {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **lists}}


def metadata(*fields, partitions=(), configuration=None):
    schema = json.dumps({"type": "struct", "fields": fields or [field("id")]})
    described = {"schemaString": schema, "partitionColumns": partitions, "configuration": configuration or {}}
    return {"metaData": {"id": "t", "format": {"provider": "parquet"}, **described}}


class Table:
    def __init__(self, spark, path):
        self.spark, self.path, self.log = spark, path, path / "_delta_log"
        self.log.mkdir()

    def add(self, name, rows, **more):
        pq.write_table(rows if isinstance(rows, pa.Table) else pa.table({"id": rows}), self.path / name)
        return {"add": {"path": name, "size": (self.path / name).stat().st_size, **more}}

    def commit(self, version, *actions, suffix=".json"):
        path = self.log / f"{version:020}{suffix}"
        path.write_text("".join(json.dumps(action) + "\n" for action in actions))
        return path

    def frame(self, **options):
        return self.spark.read.format("delta").options(**options).load(str(self.path))

    def ids(self, condition="true", **options):
        return sorted(self.frame(**options).where(condition).toArrow()["id"].to_pylist())


@pytest.fixture
def table(spark, tmp_path):
    return Table(spark, tmp_path)


def z85(data):
    return base64.b85encode(data, pad=True).decode().translate(str.maketrans(B85, Z85))


def roaring(*containers):
    """Each is a key and the low halves of its members, which a `range` stores as a run."""
    flags = sum(isinstance(members, range) << i for i, (_, members) in enumerate(containers))
    out = struct.pack("<IQIHHB", 1681511377, 1, 0, 12347, len(containers) - 1, flags)
    out += b"".join(struct.pack("<HH", key, len(members) - 1) for key, members in containers)
    for _, members in containers:
        if isinstance(members, range):
            out += struct.pack("<HHH", 1, members[0], len(members) - 1)
        elif len(members) > 4096:
            out += sum(1 << member for member in members).to_bytes(8192, "little")
        else:
            out += struct.pack(f"<{len(members)}H", *members)
    return out


@pytest.mark.parametrize("storage", "iup")
def test_deletion_vectors(table, storage):
    containers = [(0, [0, 7, 4096]), (1, list(range(0, 65536, 3))), (2, range(100, 9000))]
    deleted = {key << 16 | member for key, members in containers for member in members}
    data, name = roaring(*containers), uuid.uuid4()
    stored = table.path / "ab" / f"deletion_vector_{name}.bin"
    stored.parent.mkdir()
    stored.write_bytes(b"\1" + struct.pack(">I", len(data)) + data + struct.pack(">I", zlib.crc32(data)))
    location = {"i": z85(data), "u": "ab" + z85(name.bytes), "p": stored.as_uri()}[storage]
    vector = {"storageType": storage, "pathOrInlineDv": location, "sizeInBytes": len(data), "cardinality": len(deleted)}
    added = table.add("a.parquet", range(250_000), stats='{"numRecords":250000}')
    table.commit(0, protocol("deletionVectors"), metadata(), added)
    changed = {"add": {**added["add"], "deletionVector": vector if storage == "i" else {**vector, "offset": 1}}}
    table.commit(1, changed, {"remove": {"path": "a.parquet"}})

    kept = sorted(set(range(250_000)) - deleted)
    assert table.ids() == kept
    assert table.frame().count() == len(kept)
    assert table.ids("1 / (id - 7) > 0.4") == [8, 9]  # the condition never sees a deleted row
    assert table.frame(versionAsOf=0).count() == 250_000
    table.spark.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", "false")
    table.spark.sql(f"VACUUM delta.`{table.path}` RETAIN 0 HOURS")
    assert table.spark.sql(f"DELETE FROM delta.`{table.path}` WHERE id < 10").first()[0] == 8
    assert table.ids() == kept[8:]
    table.spark.sql(f"RESTORE delta.`{table.path}` VERSION AS OF 1")
    assert table.ids() == kept
    if storage != "i":
        stored.write_bytes(stored.read_bytes()[:-1] + b"\0" if stored.read_bytes()[-1] else b"")
        with pytest.raises(PySparkException, match=rf"a\.parquet.*{stored.name}"):
            table.ids()


def write_actions(path, *actions):
    texts = pa.map_(pa.string(), pa.string())
    kinds = {
        "add": pa.struct({"path": pa.string(), "size": pa.int64()}),
        "protocol": pa.struct({"minReaderVersion": pa.int32(), "minWriterVersion": pa.int32()}),
        "metaData": pa.struct({"schemaString": pa.string(), "configuration": texts}),
        "sidecar": pa.struct({"path": pa.string()}),
    }
    path.parent.mkdir(exist_ok=True)
    pq.write_table(pa.Table.from_pylist(actions, pa.schema(kinds)), path)


def test_a_checkpoint_in_parts_counts_only_if_it_is_whole(table):
    write_actions(table.log / f"{5:020}.checkpoint.{1:010}.{2:010}.parquet", protocol(), table.add("a.parquet", [1]))
    write_actions(table.log / f"{5:020}.checkpoint.{2:010}.{2:010}.parquet", metadata(), table.add("b.parquet", [2]))
    table.commit(6, {"remove": {"path": "a.parquet"}}, table.add("c.parquet", [3]))
    write_actions(table.log / f"{6:020}.checkpoint.{1:010}.{2:010}.parquet", protocol(), metadata())
    assert (table.ids(), table.ids(versionAsOf=5)) == ([2, 3], [1, 2])
    with pytest.raises(PySparkException, match=r"DELTA_VERSION_NOT_FOUND.*\[5, 6\]"):
        table.frame(versionAsOf=4).count()


@pytest.mark.parametrize("kind", ["json", "parquet"])
def test_a_checkpoint_with_sidecars(table, kind):
    write_actions(table.log / "_sidecars" / "one 1.parquet", table.add("a.parquet", [1]))
    actions = [protocol("v2Checkpoint"), metadata(), {"sidecar": {"path": "one%201.parquet"}}]
    path = table.commit(3, *actions, suffix=f".checkpoint.{uuid.uuid4()}.{kind}")
    if kind == "parquet":
        write_actions(path, *actions)
    assert table.ids() == [1]
    (table.log / "_sidecars" / "one 1.parquet").unlink()
    with pytest.raises(PySparkException, match=r"one 1\.parquet"):
        table.ids()


def test_columns_are_found_by_id(table):
    def mapped(name, id, kind="long"):
        return field(name, kind, **{"columnMapping.id": id, "columnMapping.physicalName": f"col-{id}"})

    def stored(name, id, kind):
        return pa.field(name, kind, metadata={"PARQUET:field_id": str(id)})

    pair = pa.struct([stored("other", 4, pa.int64())])
    schema = pa.schema([stored("col-2", 1, pa.int64()), stored("anything", 3, pair)])
    rows = pa.table([[10], [{"other": 11}]], schema=schema)
    columns = mapped("id", 1), mapped("lost", 2), mapped("pair", 3, {"type": "struct", "fields": [mapped("x", 4)]})
    described = metadata(*columns, configuration={"delta.columnMapping.mode": "id"})
    table.commit(0, protocol("columnMapping"), described, table.add("a.parquet", rows))
    assert table.frame().toArrow().to_pylist() == [{"id": 10, "lost": None, "pair": {"x": 11}}]
    assert table.frame().selectExpr("to_json(pair)").first()[0] == '{"x":11}'
    assert not table.frame().schema["id"].metadata


def test_files_are_skipped_by_their_statistics_without_being_opened(table):
    def stats(low, high, nulls):
        return json.dumps({"numRecords": 2, "minValues": {"id": low}, "maxValues": {"id": high}, "nullCount": nulls})

    files = table.add("a.parquet", [1, None], stats=stats(1, 1, {"id": 1})), table.add("c.parquet", [7], stats="{")
    table.commit(0, protocol(), metadata(), *files, table.add("gone.parquet", [], stats=stats(10, 20, {"id": 0})))
    (table.path / "gone.parquet").unlink()
    assert table.ids("id < 10") == table.ids("id IN (1, 7, 21)") == [1, 7]
    assert table.ids("id IS NULL") == [None]
    with pytest.raises(PySparkException, match=r"FILE_NOT_EXIST.*gone\.parquet"):
        table.ids("id <= 10")


def test_a_maximum_time_that_was_cut_to_milliseconds_loses_no_row(table):
    bounds = {"at": "1970-01-01T00:00:00.001Z"}
    rows = pa.table({"id": [1], "at": pa.array([1999], pa.timestamp("us", "UTC"))})
    added = table.add("a.parquet", rows, stats=json.dumps({"minValues": bounds, "maxValues": bounds}))
    table.commit(0, protocol(), metadata(field("id"), field("at", "timestamp")), added)
    assert table.ids("at >= timestamp_micros(1999)") == [1]


@pytest.mark.parametrize(
    "generated",
    [
        [("date", "CAST(`at` AS DATE)", "2024-01-31", "2024-02-05")],
        [("string", "date_format(at, 'yyyy-MM')", "2024-01", "2024-03")],
        [("integer", "YEAR(at)", "2024", "2024"), ("integer", "MONTH(at)", "1", "3")],
        [("timestamp", "date_trunc('DAY', at)", "2024-01-31 00:00:00", "2024-02-05 00:00:00")],
    ],
)
def test_generated_partition_columns_prune_files(table, generated):
    columns = [field(f"p{i}", kind, generationExpression=sql) for i, (kind, sql, _, _) in enumerate(generated)]
    names = [column["name"] for column in columns]
    near, far = ({name: item[position] for name, item in zip(names, generated, strict=True)} for position in (2, 3))
    # In the zone of its writer, this was still the last of January.
    rows = pa.table({"id": [1], "at": pa.array(["2024-02-01T05:00:00Z"]).cast(pa.timestamp("us", "UTC"))})
    files = table.add("a.parquet", rows, partitionValues=near), table.add("gone.parquet", rows, partitionValues=far)
    table.commit(0, protocol(), metadata(field("id"), field("at", "timestamp"), *columns, partitions=names), *files)
    (table.path / "gone.parquet").unlink()
    assert table.ids("at BETWEEN '2024-02-01' AND '2024-02-02'") == [1]
    with pytest.raises(PySparkException, match=r"gone\.parquet"):
        table.ids("at > '2024-02-01'")


def test_time_travel(table, spark):
    for version in range(3):
        start = [] if version else [protocol(), metadata()]
        path = table.commit(version, *start, table.add(f"{version}.parquet", [version]))
        os.utime(path, (0, 86400 * version))
    name = f"delta.`{table.path}`"
    spark.conf.set("spark.sql.session.timeZone", "+01:00")
    assert table.ids(timestampAsOf="1970-01-02 01:00") == table.ids(versionAsOf=1) == [0, 1]
    assert table.ids(timestampAsOf="1970-01-02 00:59:59.999") == [0]
    for source in [
        f"{name} VERSION AS OF 1",
        f"{name} FOR SYSTEM_TIME AS OF date_add('1970-01-01', 2) t",
        f"delta.`{table.path}@v1`",
        f"delta.`{table.path}@19700102010000000`",
    ]:
        assert spark.sql(f"SELECT count(*) FROM {source}").first()[0] == 2, source
    for options, condition in [
        ({"versionAsOf": 3}, "DELTA_VERSION_NOT_FOUND"),
        ({"timestampAsOf": "1969-12-31"}, "DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION"),
        ({"timestampAsOf": "1971-01-01"}, "DELTA_TIMESTAMP_GREATER_THAN_COMMIT"),
        ({"timestampAsOf": "soon"}, "DELTA_TIMESTAMP_INVALID"),
        ({"timestampAsOf": "1970-01-02", "versionAsOf": 1}, "DELTA_ONEOF_IN_TIMETRAVEL"),
        ({"readChangeFeed": True}, "UNSUPPORTED_BY_FIRESTEEL.*readChangeFeed"),
    ]:
        with pytest.raises(PySparkException, match=condition):
            table.ids(**options)


def test_commits_may_state_their_own_times(table, spark):
    described = metadata(configuration={"delta.enableInCommitTimestamps": "true"})
    versions = {"protocol": {"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": ["inCommitTimestamp"]}}
    table.commit(0, {"commitInfo": {"inCommitTimestamp": 5000}}, versions, described, table.add("a.parquet", [1]))
    spark.range(1).write.format("delta").mode("append").save(str(table.path))
    assert "inCommitTimestamp" in (table.log / f"{1:020}.json").read_text().splitlines()[0]
    assert table.ids(timestampAsOf="1970-01-01 00:00:05") == [1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"add": {"path": "a.parquet", "si', r"line 2 of .*0001\.json. It is not JSON"),
        ('{"add": {"size": 1}}', r"line 2 of .*0001\.json. A file has no path"),
        ('{"add": {"path": "%zz", "size": 1}}', "not a URI"),
        ('{"metaData": {"schemaString": "[]"}}', "metadata of .*Failed to convert"),
        (json.dumps(metadata(partitions=["other"])), "no column `other`"),
        (json.dumps(protocol("catalogManaged")), "UNSUPPORTED_BY_FIRESTEEL.*`catalogManaged`"),
        ('{"protocol": {"minReaderVersion": 4}}', "`minReaderVersion` is 4"),
    ],
)
def test_a_bad_log_is_explained(table, line, message):
    table.commit(0, protocol(), metadata())
    (table.log / f"{1:020}.json").write_text(f"{{}}\n{line}")
    with pytest.raises(PySparkException, match=message):
        table.ids()


def test_a_missing_commit_or_an_emptied_file_is_an_error(table):
    table.commit(0, protocol(), metadata(), table.add("a.parquet", [1]))
    table.commit(2)
    with pytest.raises(PySparkException, match="lacks version 1"):
        table.ids()
    (table.path / "a.parquet").write_bytes(b"")
    with pytest.raises(PySparkException, match=r"a\.parquet. It is empty"):
        table.ids(versionAsOf=0)


@pytest.mark.parametrize(
    ("features", "column", "name"),
    [(["rowTracking"], field("id"), "rowTracking"), ([], field("id", **{"identity.start": 1}), "identityColumns")],
)
def test_a_feature_that_we_lack_is_refused_before_anything_is_written(table, spark, features, column, name):
    versions = {"protocol": {"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": features}}
    table.commit(0, versions, metadata(column), table.add("a.parquet", [1]))
    before = sorted(table.path.rglob("*"))
    for statement in ["DELETE FROM {}", "OPTIMIZE {}", "VACUUM {}", None]:
        with pytest.raises(PySparkException, match=f"UNSUPPORTED_BY_FIRESTEEL.*`{name}`"):
            if statement:
                spark.sql(statement.format(f"delta.`{table.path}`"))
            else:
                spark.range(1).write.format("delta").mode("append").save(str(table.path))
    assert (table.ids(), sorted(table.path.rglob("*"))) == ([1], before)
