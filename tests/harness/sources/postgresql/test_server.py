import os
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import pytest
from postgres import PASSWORD, postgres
from sources import read_source
from studies import EVENTS, PATIENTS, THREE_PATIENTS, cohort, everything, rows, three_patients, write_study

import harness
from builders import public_data
from harness import BadInput
from harness.cohorts.study import dump_study, read_study
from harness.sources.postgresql.server import Server

SECRET = "s3cret@:/?&%zz"
MANY = "SELECT 'a' AS id, DATE '2008-03-04' AS date, '401.9' AS code FROM generate_series(1, 2000000) n"


@pytest.fixture(scope="module")
def server():
    with postgres() as running:
        running.run(
            f"""CREATE TABLE patients (id text, birth text, sex text, ssn text);
            INSERT INTO patients VALUES ('a', '1950-06-15', 'F'), ('b', '1960-01-20', 'M'), ('c', '1970', 'F');
            CREATE TABLE events (id text, date date, code text);
            INSERT INTO events VALUES ('a', '2008-03-04', '401.9'), ('a', '2009-05-20', '714.0'),
                ('b', '2008-07-25', '250.00'), ('b', '2010-01-30', '401.9'), ('c', '2008-02-14', '714.0');
            CREATE TABLE private (LIKE events);
            CREATE SEQUENCE counter;
            CREATE USER reader PASSWORD '{SECRET}';
            GRANT SELECT (id, birth, sex) ON patients TO reader;
            GRANT SELECT ON events TO reader"""
        )
        yield running


@pytest.fixture(autouse=True)
def no_password_around(monkeypatch, tmp_path):
    for variable in [variable for variable in os.environ if variable.startswith("PG")]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "pgpass"))


def source(address, patients=(), events=(), **keys):
    patients = PATIENTS | {"path": None, "table": "patients"} | dict(patients)
    events = EVENTS | {"path": None, "table": "events"} | dict(events)
    return {"database": address, "patients": patients, "events": [events], **keys}


def query(sql):
    return {"table": None, "sql": sql}


def reader(server):
    return server.address(f"reader:{quote(SECRET, '')}")


@pytest.mark.parametrize(
    "events",
    [
        {"table": "Public.EVENTS"},
        {"table": None, "path": "events"},
        {"table": None, "path": "events.csv"},
        query("SELECT * FROM events WHERE code LIKE '%' ; -- all of them"),
    ],
)
def test_a_user_who_may_read_only_the_needed_columns_gets_the_cohort(server, monkeypatch, events):
    three_patients()
    monkeypatch.setenv("PGPASSWORD", SECRET)
    assert rows(cohort(source=source(server.address("reader"), events=events))) == THREE_PATIENTS


def test_the_password_may_be_in_pgpass(server):
    Path("pgpass").write_text(f"*:*:*:owner:{PASSWORD}\n")
    Path("pgpass").chmod(0o600)
    assert rows(cohort(source=source(server.address("owner")))) == THREE_PATIENTS


def test_types_and_names_are_read_as_an_export_would_have_them(server, monkeypatch):
    uuid = "00000000-0000-0000-0000-00000000000"
    server.run(
        f"""CREATE SCHEMA "Odd 'one"; SET search_path = "Odd 'one";
        CREATE TYPE sex AS ENUM ('F', 'M'); CREATE DOMAIN day AS date;
        CREATE TABLE "Pe""ople.2" ("ID" uuid, birth numeric(6, 2), "Sex" sex, "from" timestamp, "to" day);
        INSERT INTO "Pe""ople.2" VALUES ('{uuid}1', 1950, 'F', '-infinity', 'infinity');
        CREATE TABLE raw (id char(40), date timestamptz, code varchar[], days numeric);
        INSERT INTO raw VALUES ('{uuid}1', '2008-12-31 03:00+00', '{{0420, 401.9}}', 1.500),
            ('{uuid}1', '2009-12-31 12:00+00', '{{714.0}}', 'NaN'), ('{uuid}1', 'infinity', '{{250}}', NULL);
        CREATE VIEW "Events" AS SELECT * FROM raw"""
    )
    monkeypatch.setenv("PGTZ", "America/New_York")
    patients = {"table": '"Pe""ople.2"', "start": "from", "end": "to"}
    made = cohort(source=source(server.address(), patients, {"amount": "days"}, schema="odd 'one"))
    assert rows(made) == {f"{uuid}1": ("2008-12-31", True, [(1, "icd9:042.0", 1.5), (1, "icd9:401.9", 1.5)])}
    assert (made.labelled.histories.sex[0], int(made.labelled.histories.age[0])) == (0, 58)


def omop_type(column):
    endings = {"_id": "integer", "_date": "date", "_datetime": "timestamp", "_of_birth": "integer"}
    if column in ("domain_id", "vocabulary_id", "concept_class_id", "cdm_id"):
        return "varchar(20)"
    kinds = [kind for ending, kind in endings.items() if column.endswith(ending)]
    return kinds[0] if kinds else "numeric" if column in ("quantity", "days_supply") else "text"


def test_the_omop_sample_gives_one_cohort_from_files_and_from_a_server(server):
    folder = public_data("omop-synthea27nj")
    server.run("CREATE SCHEMA cdm; CREATE SCHEMA vocabulary")
    for path in folder.glob("*.csv"):
        header = path.read_text().partition("\n")[0].split(",")
        schema = "vocabulary" if path.stem.startswith("CONCEPT") else "cdm"
        server.load(f"{schema}.{path.stem}", ", ".join(f"{one} {omop_type(one)}" for one in header), path)
    study = {"outcome": {"codes": ["snomed:444814009"]}, "design": {"kind": "next-disease"}}
    shared = {"format": "omop", "patients": {"attributes": ["race", "ethnicity"]}}
    from_files = cohort(source=shared | {"path": str(folder)}, **study)
    from_server = cohort(
        source=shared | {"database": server.address(), "schema": ["cdm", "vocabulary"]}, **study
    )
    assert len(from_files) > 20 and "attr:race=white" in from_files.labelled.histories.codes
    assert everything(from_server) == everything(from_files)
    assert from_server.attrition == from_files.attrition


def test_a_vocabulary_sends_only_the_concepts_in_use(server):
    """The view fails on any other."""
    server.run(
        """CREATE SCHEMA lean; SET search_path = lean;
        CREATE TABLE person AS SELECT 1 AS person_id, 1950 AS year_of_birth;
        CREATE TABLE condition_occurrence (person_id, condition_start_date, condition_concept_id)
            AS VALUES (1, DATE '2008-01-01', 7), (1, '2009-12-31', 7);
        CREATE VIEW concept AS SELECT n AS concept_id, 'SNOMED' AS vocabulary_id,
            (10 / (n = 7)::int)::text AS concept_code FROM generate_series(1, 9) n;
        CREATE VIEW concept_ancestor AS SELECT n AS descendant_concept_id,
            7 / (n = 7)::int AS ancestor_concept_id FROM generate_series(1, 9) n"""
    )
    omop = {"format": "omop", "database": server.address(), "schema": "lean"}
    made = cohort(source=omop, outcome={"codes": ["snomed:10"]}, design={"kind": "next-disease"})
    assert list(made.labelled.histories.codes) == ["snomed:10"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"events": {"table": "evnts"}}, r'\(schema public\) has no table "evnts". Did you mean "events"'),
        ({"events": {"date": "dte"}}, 'The table public.events has no column "dte". Did you mean "date"'),
        (
            {"events": {"table": "private"}},
            "public.private cannot be read: permission denied for table private. Ask",
        ),
        ({"events": query("SELECT * FROM nothing")}, 'cannot be read: relation "nothing" does not exist.$'),
        ({"events": query("DELETE FROM events")}, "sql of .* cannot be read: syntax error"),
        ({"events": query(f"{MANY} WHERE 1 / (n - 1500000) < 2")}, "cannot be read: division by zero.$"),
        ({"schema": "pubic"}, 'has no schema "pubic" with tables. Did you mean "public"'),
    ],
)
def test_a_fault_gets_one_message(server, change, message):
    with pytest.raises(BadInput, match=message) as raised:
        cohort(source=source(reader(server), **change))
    assert "\n" not in str(raised.value) and "s3cret" not in str(raised.value)


def test_nothing_is_written(server):
    with pytest.raises(BadInput, match="read-only transaction"):
        cohort(
            source=source(server.address(), events=query("SELECT * FROM events WHERE nextval('counter') > 0"))
        )


@pytest.mark.parametrize(
    ("address", "message"),
    [
        (
            "postgresql://reader:s3cret@{}",
            'password authentication failed for user "reader". Give the password',
        ),
        ("postgres://reader:s3cret%zz%00@{}", "password authentication failed"),
        ("jdbc:postgresql://{}?user=reader&password=s3cret", "password authentication failed"),
        ("postgresql://reader@{}", "no password supplied. Give the password in PGPASSWORD"),
        ("postgresql://reader:s3cret@{}?sslmod=require", 'invalid URI query parameter: "sslmod"'),
        ("postgresql://reader:x@s3cret@{}", "must be like"),
        ("postgresql://reader:1/s3cret@{}", "must be like"),
        ("password=s3cret host={}", "must be like"),
    ],
)
def test_a_password_in_the_address_is_not_shown(server, caplog, address, message):
    caplog.set_level("DEBUG")
    with pytest.raises(BadInput, match=message) as raised:
        cohort(source=source(address.format(f"127.0.0.1:{server.port}/postgres")))
    assert "s3cret" not in "".join(traceback.format_exception(raised.value)) + caplog.text


@pytest.mark.parametrize("key", ["path", "format", "database", "schema", "simulated", "password"])
def test_nor_is_one_under_the_wrong_key(key):
    address = "postgresql://u:s3cret@h"
    with pytest.raises(BadInput) as raised:
        read_study({"source": {"format": "omop", key: [address] if key == "database" else address}})
    assert "cret" not in "".join(traceback.format_exception_only(raised.value))


def test_a_password_reaches_no_output(server):
    sql = "SELECT n AS id, 1950 AS birth, 'F' AS sex FROM generate_series(1, 200) n"
    events = """SELECT n AS id, date, code FROM generate_series(1, 200) n,
        LATERAL (VALUES ('2008-01-01', '401.9'), ('2009-12-31', (ARRAY['714.0', '460'])[n % 2 + 1])) e (date, code)"""
    study = write_study(source(reader(server), query(sql), query(events)))
    read = read_study(study)
    assert dump_study(read)["source"]["database"] == server.address("reader")
    result = harness.run(["age-sex"], study, out="out", protocol="holdout")
    written = [path.read_bytes() for path in Path().rglob("*") if path.is_file() and path != study]
    assert len(written) > 5
    assert not any(
        b"s3cret" in content
        for content in [*written, repr((read, result, harness.cohort(study).study)).encode()]
    )


def test_a_missing_driver_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "adbc_driver_postgresql", None)
    with pytest.raises(BadInput, match=r"pip install 'risk-harness\[postgresql\]'"):
        cohort(source=source("postgresql:///unused"))


@contextmanager
def cut_after(server, limit):
    """The address of a relay to the server, which hangs up once a connection has passed so many bytes back."""

    def pump(origin, target, left):
        with suppress(OSError):
            while left > 0 and (data := origin.recv(min(left, 1 << 16))):
                target.sendall(data)
                left -= len(data)
            target.shutdown(socket.SHUT_RDWR)
        target.close()

    def relay():
        with suppress(OSError):
            while True:
                client, upstream = listener.accept()[0], socket.create_connection(("127.0.0.1", server.port))
                for ends in ((client, upstream, 1 << 40), (upstream, client, limit)):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, daemon=True).start()
        yield type(server)(listener.getsockname()[1]).address()


def test_a_connection_that_drops_midway_gives_no_cohort(server):
    with (
        cut_after(server, 2_000_000) as address,
        pytest.raises(BadInput, match=r"connection to .* was lost") as raised,
    ):
        cohort(source=source(address, events=query(MANY)))
    assert PASSWORD not in str(raised.value)
    ended = f"{MANY} WHERE n < 500000 OR pg_terminate_backend(pg_backend_pid())"
    with pytest.raises(BadInput, match=r"connection to .* was lost"):
        cohort(source=source(server.address(), events=query(ended)))


def between_tables(monkeypatch, server, sql):
    """A source whose events another session changes, once the patients have been read."""
    server.run("DROP TABLE IF EXISTS copied; CREATE TABLE copied AS TABLE events")
    table = Server.table

    def change_first(self, name, *columns):
        if name == "copied":
            server.run(sql)
        return table(self, name, *columns)

    monkeypatch.setattr(Server, "table", change_first)
    return source(server.address(), events={"table": "copied"})


def test_all_tables_come_from_one_snapshot(server, monkeypatch):
    assert rows(cohort(source=between_tables(monkeypatch, server, "DELETE FROM copied"))) == THREE_PATIENTS


@pytest.mark.parametrize(
    "sql",
    [
        "TRUNCATE copied; INSERT INTO copied TABLE events",
        "DROP TABLE copied; CREATE TABLE copied AS TABLE events",
    ],
)
def test_a_table_that_is_loaded_anew_meanwhile_is_not_taken_for_empty(server, monkeypatch, sql):
    with pytest.raises(BadInput, match="copied was rewritten"):
        cohort(source=between_tables(monkeypatch, server, sql))


def test_ctrl_c_ends_the_wait_for_a_server_that_says_nothing():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        study = write_study(source(f"postgresql://127.0.0.1:{silent.getsockname()[1]}/x"))
        with (
            subprocess.Popen([sys.executable, "-m", "harness", "cohort", study]) as process,
            silent.accept()[0],
        ):
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            assert process.wait(10) == 130


def test_ctrl_c_ends_the_command_and_its_query(server):
    study = write_study(source(server.address(), events=query("SELECT * FROM events, pg_sleep(600)")))
    sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    with subprocess.Popen(
        [sys.executable, "-m", "harness", "cohort", study], stderr=subprocess.PIPE
    ) as process:
        while server.run(sleeping) == "0":
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode in (130, -signal.SIGINT)
    assert server.run(sleeping) == "0"


def test_a_table_of_results_needs_no_system(server):
    server.run(
        "CREATE VIEW labs AS SELECT 'a' AS id, DATE '2008-12-31' AS date, 'hb' AS code, 13.5 AS result"
    )
    labs = {"table": "labs", "system": None, "value": "result"}
    assert read_source(source(server.address(), events=labs)).values() == [("measurement:hb", 13.5)]
