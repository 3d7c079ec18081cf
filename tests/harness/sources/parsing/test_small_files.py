import gzip
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import BadInput, read_table
from harness.sources.database import Database

SAVED = {
    ".csv": lambda text: text.encode(),
    ".no last newline.csv": lambda text: text.rstrip().encode(),
    ".csv.gz": lambda text: gzip.compress(text.encode()),
    ".windows.csv": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    ".latin.csv": lambda text: text.encode("cp1252"),
    ".mixed.csv": lambda text: text.replace("\n", "\r\n").replace("\r\n", "\n", 1).encode(),
    ".spaces.csv": lambda text: (text + "  \n").encode(),
    ".title.csv": lambda text: ("An extract\n" + text).encode(),
}
CELLS = {"x": "x", "café": "café", '"a, b"': "a, b"}


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.sampled_from(list(SAVED)), st.lists(st.sampled_from(list(CELLS)), max_size=2)),
        min_size=2,
        max_size=6,
    )
)
def test_every_row_of_every_file_is_read_once(tmp_path_factory, files):
    folder = tmp_path_factory.mktemp("files")
    for number, (suffix, cells) in enumerate(files):
        text = "id,code\n" + "".join(f"{number},{cell}\n" for cell in cells)
        (folder / f"{number}{suffix}").write_bytes(SAVED[suffix](text))
    expected = [[str(number), CELLS[cell]] for number, (_, cells) in enumerate(files) for cell in cells]
    assert sorted(read_table(folder, ["id", "code"]).to_numpy().tolist()) == sorted(expected)


def test_files_with_one_header_take_one_query_and_a_fault_names_its_own(monkeypatch):
    for number in range(9):
        Path(f"{number}.csv").write_text(f"id,code\n{number},x\n")
    queries, stage = [], Database.stage
    monkeypatch.setattr(Database, "stage", lambda self, sql: queries.append(sql) or stage(self, sql))
    assert (len(read_table("*.csv", ["id"])), len(queries)) == (9, 1)
    Path("5.csv").write_text("id,code\n5,x\n5,x,y\n")
    with pytest.raises(BadInput, match=r"^5.csv cannot be read.*Line: 3"):
        read_table("*.csv", ["id"])
