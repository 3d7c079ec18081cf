"""Files as people save them give the same cohort as clean ones, or a message that names the cause."""

import gzip
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from studies import THREE_PATIENTS, cohort, left_out, rows, three_patients, write_csv, write_study

import harness
from harness import BadInput, read_table

EVENTS = Path("events.csv")


@pytest.fixture(autouse=True)
def clean_files(scratch_folders):
    three_patients()


def events_frame():
    return pd.read_csv(EVENTS, dtype=str)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: ("Extract for the café; id, date\n\n" + text.replace("\n", "\n\n")).encode("cp1252"),
        lambda text: text.replace("id,date,code", " ID , Date,CODE").replace("\n", "\r\n", 2).encode(),
        lambda text: (text.replace("\n", "\n  \n", 2) + ",,\n" * 20).encode(),
    ],
    ids=["semicolons", "utf-16", "title", "case and mixed endings", "empty rows"],
)
def test_a_text_file_may_be_saved_in_many_ways(save):
    EVENTS.write_bytes(save(EVENTS.read_text()))
    assert rows(cohort()) == THREE_PATIENTS


@pytest.mark.parametrize("suffix", [".parquet", ".dta", ".xpt", ".tsv.gz"])
def test_other_kinds_of_file_are_read(suffix):
    frame, path = events_frame(), f"events{suffix}"
    frame["date"] = pd.to_datetime(frame["date"]).dt.date
    {
        ".parquet": lambda: frame.to_parquet(path),
        ".dta": lambda: pyreadstat.write_dta(frame, path),
        ".xpt": lambda: pyreadstat.write_xport(frame, path),
        ".tsv.gz": lambda: frame.to_csv(path, sep="\t"),
    }[suffix]()
    assert rows(cohort(events={"path": path})) == THREE_PATIENTS


@pytest.mark.parametrize(
    ("suffix", "display", "units"),
    [
        (".dta", "%tdDD/NN/CCYY", 1),
        (".dta", "%tcHH:MM", 86_400_000),
        (".xpt", "E8601DZ25.", 86_400),
        (".xpt", None, 1),
    ],
)
def test_a_sas_or_stata_date_may_have_any_display_format(suffix, display, units):
    frame, path = events_frame(), Path(f"events{suffix}")
    frame["date"] = (pd.to_datetime(frame["date"]) - pd.Timestamp("1960")).dt.days * float(units)
    write = pyreadstat.write_dta if suffix == ".dta" else pyreadstat.write_xport
    write(
        frame,
        path,
        column_labels={"id": "Patient#s id"},
        variable_format={"date": display} if display else None,
    )
    path.write_bytes(path.read_bytes().replace(b"Patient#s", b"Patient\x92s"))
    assert rows(cohort(events={"path": path.name})) == THREE_PATIENTS


def test_a_late_accent_a_stray_quote_and_quoted_cells_lose_no_row():
    lines = ["id\tname", *["0\tplain"] * 9000, '1\t"dry', "2\tcafé", "3\t5'9\"", '4\t"a ""b"""']
    Path("x.tsv").write_text("\n".join(lines), "cp1252")
    assert read_table("x.tsv", ["name"]).query("name != 'plain'").name.tolist() == [
        '"dry',
        "café",
        "5'9\"",
        'a "b"',
    ]
    write_csv("x.csv", "id,name", [(1, "two\nlines"), (2, "a, b")])
    assert read_table("x.csv", ["name"]).name.tolist() == ["two\nlines", "a, b"]
    Path("x.csv").write_text('id,name\n1,"a, b"\n2,"dry\n3,cough"\n')
    with pytest.raises(BadInput, match=r"stray quote joins whole rows.*dry"):
        read_table("x.csv", ["id"])
    Path("x.csv").write_text('"id","code","name"\n1,A,"big, red\n\n2,B,ok\n3,C,wound 5"\n')
    with pytest.raises(BadInput, match=r"stray quote joins whole rows.*big"):
        read_table("x.csv", ["id"])


def test_a_glob_takes_files_that_differ_in_layout_or_have_only_a_header():
    frame = events_frame()
    write_csv("claims/empty.csv", "id,date,code", [])
    frame[:2].to_csv("claims/one.csv", index=False)
    frame[2:][["code", "id", "date"]].rename(columns=str.upper).to_csv("claims/two.csv.gz", sep="|")
    assert rows(cohort(events={"path": "claims/*"})) == THREE_PATIENTS


def test_each_wide_column_holds_an_event_and_a_row_with_none_is_counted():
    claims = [
        ("a", 20080304, "NA", "4019"),
        ("a", 20080305, "", ""),
        ("b", 20080304, "0117", "117"),
        ("b", 20100101, "7140", ""),
    ]
    write_csv("wide.csv", "id,date,DX1,dx2", claims)
    made = cohort(events={"path": "wide.csv", "code": "dx*"})
    assert [events for _, _, events in rows(made).values()] == [
        [(302, "icd9:401.9", 1)],
        [(302, "icd9:011.7", 1), (302, "icd9:117", 1)],
    ]
    assert left_out(made)["record with no code"] == 1


def test_sql_finds_files_beside_the_study_and_may_only_select(monkeypatch):
    query = "SELECT * FROM read_csv('events.csv', all_varchar = true) WHERE code <> 'x'; -- all"
    study = write_study(events={"path": None, "sql": query}).absolute()
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(study.parent.parent)
        assert rows(harness.cohort(study)) == THREE_PATIENTS
    with pytest.raises(BadInput, match="must be one SELECT"):
        cohort(events={"path": None, "sql": "COPY (SELECT 1) TO 'out.csv'"})
    with pytest.raises(BadInput, match=r"sql of \[\[source.events\]\] 1 cannot be read.*nowhere"):
        cohort(events={"path": None, "sql": "FROM nowhere"})


def test_quotes_in_names_paths_and_codes_break_no_query():
    path, header = 'it\'s [a] "file"?.csv', ['the "id"', "date'); --", "code [1]"]
    write_csv(
        path, header, [("a", "2008-03-04", "o'x\"y"), ("a", "2009-03-04", "it's"), ("b", "2010-01-01", "z")]
    )
    events = dict(zip(["patient", "date", "code"], header, strict=True), path=path, system="o'neil")
    made = cohort(events=events, outcome={"codes": ["o'neil:it's"]})
    assert rows(made) == {"a": ("2008-12-31", True, [(302, "o'neil:o'x\"y", 1)])}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a,2008-01-01", r"events.csv .*Line: 7.*a,2008-01-01"),
        ("a,2008-01-01,401,9", r"events.csv .*Line: 7.*401,9"),
        ('a,"2008-01-01,401', r'events.csv, line 7: ""2008-01-01" in column "date"'),
        ("\na,2008-02-30 10:00,401", r'events.csv, line 8: "2008-02-30" in column "date"'),
    ],
)
def test_a_row_that_cannot_be_read_is_named(line, message):
    EVENTS.write_text(EVENTS.read_text() + line + "\n")
    with pytest.raises(BadInput, match=message):
        cohort()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.csv", b"", "x.csv is empty"),
        ("x.csv", b"id,date,cod\n", 'x.csv has no column "code". Did you mean "cod"'),
        ("x.csv", b"id,date,code,Code\n", "two columns called"),
        ("x.csv.gz", gzip.compress(b"id,date,code\n" * 99, mtime=0)[:-9], "x.csv.gz cannot be read"),
        ("x.xlsx", b"PK\3\4\0\0", "x.xlsx is not text"),
        ("x.parquet", b"id,date,code\n", "x.parquet cannot be read"),
        ("x.sas7bdat", b"id,date,code\n", "x.sas7bdat cannot be read"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(BadInput, match=message):
        cohort(events={"path": name})


def test_a_missing_file_is_named_with_the_nearest():
    with pytest.raises(BadInput, match=r'No file matches .*event.csv. Did you mean "events.csv"'):
        cohort(events={"path": "event.csv"})


def test_read_table_gives_text_whatever_the_case_of_the_header():
    write_csv("x.csv", "ID,other,Code", [("007", 1, "?"), ("7", 2, "1.50")])
    assert read_table("x.csv", ["code", "id"]).to_dict("list") == {"code": ["?", "1.50"], "id": ["007", "7"]}
