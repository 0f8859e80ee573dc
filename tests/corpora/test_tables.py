import csv
import io
import json

import openpyxl
import pandas as pd
import pytest

from factorscope.corpora.files import tables
from factorscope.corpora.files.tables import read_table, write_csv
from factorscope.errors import InputError

HEADER = ["Texte", "Thème"]
ROWS = [
    ["Où est l’arrêt, près du musée ?", "NA"],
    ['Il a dit "2,50 €" ; c’est très cher', "007"],
    ["Ça coûte déjà trop", "None"],
]


def read(path):
    table = read_table(path, ["texte", "theme"])
    return table.header, [cells for _, cells in table.rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_delimited_text_as_people_save_it(tmp_path, encoding, separator, ending):
    rows = [["Appels, mars", ""], [], ["Export", "2024"], HEADER, ROWS[0], ["", ""], HEADER]
    with (tmp_path / "a.CSV").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator, lineterminator=ending).writerows(rows + ROWS[1:])
    assert read(tmp_path / "a.CSV") == (HEADER, ROWS)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_accents_that_come_late_and_at_length(tmp_path, encoding):
    last = "l’arrêt était déjà fermé " * 20_000 + "à Noël"
    (tmp_path / "a.csv").write_text("texte,theme\n" + "a,b\n" * 80_000 + last + ",c\n", encoding)
    assert read(tmp_path / "a.csv")[1][-1] == [last, "c"]


def test_workbook_with_a_cover_sheet_a_title_and_numbers(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file", "by us"])
    sheet = book.create_sheet("calls")
    for row in [["Appels"], [], HEADER, *ROWS, [None, None], ["sept", 7]]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == (HEADER, [*ROWS, ["sept", "7"]])


def test_a_merged_cell_holds_for_all_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Appels"], HEADER, ["a", "x"], ["b"], [], ["c"], ["d"]]:
        book.active.append(row)
    for cells in ["A1:B1", "B3:B6"]:
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == (HEADER, [["a", "x"], ["b", "x"], ["c", "x"], ["d", ""]])


def test_json_and_parquet(tmp_path):
    records = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    (tmp_path / "a.jsonl").write_text("\n\n".join(map(json.dumps, records)))
    (tmp_path / "a.json").write_text(json.dumps(records, indent=1))
    pd.DataFrame(records).to_parquet(tmp_path / "a.parquet")
    for name in ["a.jsonl", "a.json", "a.parquet"]:
        assert read(tmp_path / name) == (HEADER, ROWS)


@pytest.mark.parametrize(
    ("name", "content", "header", "rows"),
    [
        ("a.tsv", 'x\ty\n"a\tb\nc\td\n', ["x", "y"], [['"a', "b"], ["c", "d"]]),
        ("a.tsv", 'x\ty\n1\t"a\n2\t5"\n', ["x", "y"], [["1", '"a'], ["2", '5"']]),
        ("a.tsv", 'x\ty\n1\t"a\nb"\n', ["x", "y"], [["1", "a\nb"]]),
        ("a.csv", 'x,y\n1,"a\nb, c"\n', ["x", "y"], [["1", "a\nb, c"]]),
        ("a.csv", 'x,y\n1,"a\n2,50"\n', ["x", "y"], [["1", "a\n2,50"]]),
        ("a.csv", 'x, y\n1, "a, b"\n2, c d e\n', ["x", "y"], [["1", "a, b"], ["2", "c d e"]]),
        ("a.csv", "texte,x,y\na,theme,texte\n", ["texte", "x", "y"], [["a", "theme", "texte"]]),
        ("a.csv", "w,,y,z\na,b,c,d\ne,f,g,h\n", ["w", "", "y", "z"], [[*"abcd"], [*"efgh"]]),
        ("a.json", '{"p": [[1]],\n"q": [[2]]}', ["1", "list"], [["1", "p"], ["2", "q"]]),
        ("a.csv", 'texte\na, b\n""\n\nc\n', ["texte"], [["a, b"], [""], ["c"]]),
        ("a.csv", "Title\n,x,y\n0,a,b\n1,c,d\n", ["", "x", "y"], [list("0ab"), list("1cd")]),
        ("a.csv", "x,y\na,theme\nb\nc,d,\n", ["x", "y"], [["a", "theme"], ["b", ""], ["c", "d"]]),
        (
            "a.jsonl",
            '{"x": ["a", "b"]}\n{"y": 7, "x": null}',
            ["x", "y"],
            [["a\nb", ""], ["", "7"]],
        ),
    ],
)
def test_unusual_layouts(tmp_path, name, content, header, rows):
    (tmp_path / name).write_text(content)
    assert read(tmp_path / name) == (header, rows)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"texte,theme\na,b\nwell, hello,c\n", "Line 3 of a.csv has more cells"),
        ("a.csv", b'texte,theme\n"a,b\nc,d\n', "Line 2 of a.csv has a stray quotation"),
        ("a.csv", b'x,y\n1,"a\n2,b\n3,5"\n', "Line 2 of a.csv has a stray quotation"),
        ("a.csv", b"texte,x\nhello, I lost it\nthanks,Bob\n", "Line 2 of a.csv has more cells"),
        ("a.json", b'{"texte": {\n"0": "a"}}', "not a list of rows"),
        ("a.csv", b"\n\n", "is empty"),
        ("a.csv", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a text file"),
        ("a.jsonl", b'{"a": 1}\n{"a": \n', "Line 2 of a.jsonl"),
        ("a.xlsx", b"texte,theme", "damaged"),
        ("a.parquet", b"texte,theme", "damaged"),
    ],
)
def test_bad_files_get_a_message(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_FILE_BYTES", "MAX_COLUMNS"])
def test_limits(tmp_path, monkeypatch, limit):
    (tmp_path / "a.csv").write_text("x,y\na,b\nc,d\n")
    monkeypatch.setattr(tables, limit, 1)
    with pytest.raises(InputError, match="limit"):
        read(tmp_path / "a.csv")


def test_written_cells_are_never_formulas():
    file = io.StringIO(newline="")
    write_csv(file, ["=h"], [["=1+1", "\t@x", "-2+3", "+a", -1.5, "-1e-3", "<unk>", "a\r=b"]])
    assert list(csv.reader(io.StringIO(file.getvalue(), newline=""))) == [
        ["'=h"],
        ["'=1+1", "'\t@x", "'-2+3", "'+a", "-1.5", "-1e-3", "<unk>", "a\r=b"],
    ]


@pytest.mark.parametrize(
    ("encoding", "name", "text"),
    [
        ("cp874", "CP874", "ฉันทำบัตรหาย ต้องการบัตรใหม่ ยอดเงินคงเหลือเท่าไหร่"),
        ("big5", "Big5", "我的卡片遺失了，請問如何補發"),
        ("cp1252", "Windows-1252", "The file “report” doesn’t exist, and it can’t be opened"),
    ],
)
def test_a_code_page_is_guessed_and_named(tmp_path, encoding, name, text):
    (tmp_path / "a.csv").write_text(f'text\n"{text}"\n', encoding)
    notes = []
    assert list(read_table(tmp_path / "a.csv", notes=notes).rows) == [(2, [text])]
    assert notes == [f"Read a.csv as {name}, a guess that --encoding overrides."]


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1252", "perché è chiuso"), ("cp1257", "pamečiau kortelę")]
)
def test_a_doubtful_encoding_is_asked_for(tmp_path, encoding, text):
    path = tmp_path / "a.csv"
    path.write_text(f"text\n{text}\n", encoding)
    with pytest.raises(InputError, match="--encoding"):
        read_table(path)
    assert list(read_table(path, encoding=encoding).rows) == [(2, [text])]
    with pytest.raises(InputError, match="No encoding is named 'hex'"):
        read_table(path, encoding="hex")
    path.write_bytes("text\nperché è già così\n".encode() + b"caf\xe9\n")
    with pytest.raises(InputError, match="not all utf-8"):
        read(path)


def test_sheets_with_one_header_are_stacked_and_others_named(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheets = {"Jan": [HEADER, ROWS[0]], "Feb": [HEADER[::-1], ROWS[1][::-1]], "Old": [HEADER]}
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    sheet.sheet_state = "hidden"
    book.save(path := tmp_path / "a.xlsx")
    notes = []
    table = read_table(path, HEADER, notes=notes)
    assert [cells for _, cells in table.rows] == [[*ROWS[0], "Jan"], [*ROWS[1], "Feb"]]
    assert "not the sheets 'Sheet', 'Old'" in notes[0]
    assert list(read_table(path, HEADER, sheet="feb").rows) == [(2, ROWS[1][::-1])]


@pytest.mark.parametrize("days", [1e10, -1e18])
def test_a_time_that_overflows(tmp_path, days):
    book = openpyxl.Workbook()
    book.active.append(["a", days])
    book.active["B1"].number_format = "[h]:mm:ss"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"sheet 'Sheet' of a\.xlsx has a number too large"):
        read(tmp_path / "a.xlsx")


def test_a_data_frame_is_read_as_text():
    frame = pd.DataFrame({"id": [7, 8], "n": [1.0, None], "t": pd.array(["NA", None])})
    table = read_table(frame.set_index("id"))
    assert table.header == ["id", "n", "t"]
    assert list(table.rows) == [(1, ["7", "1", "NA"]), (2, ["8", "", ""])]
