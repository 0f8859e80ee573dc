"""Which rows are one call, and which call a label file means."""

import pytest

from factorscope.corpora.text import label_files
from factorscope.corpora.text.reading import Reading
from factorscope.corpora.text.transcript_files import read_documents, stream_transcripts
from factorscope.errors import InputError


def read(folder, table, labels=None, **options):
    (folder / "calls.csv").write_text(table)
    if labels:
        options["labels_file"] = folder / ("key.csv" if "," in labels else "key")
        options["labels_file"].write_text(labels)
    documents, _ = read_documents(folder / "calls.csv", Reading(**options))
    return [(d.id, d.text(), d.label, d.split) for d in documents]


@pytest.mark.parametrize(
    "rows",
    [
        "7,hello,billing,test\n7,my bill,,\n8,hi,fares,train",
        "7,hello,,\n7,my bill,billing,test\n8,hi,fares,train",
        "7,hello,billing,test\n8,hi,fares,train\n7,my bill,,",
        "7,hello,,\n8,hi,fares,train\n7,my bill,billing,test",
    ],
)
@pytest.mark.parametrize("sheet", [None, "id,label,text\n7,billing,hello"])
def test_any_one_turn_may_give_the_split(tmp_path, rows, sheet):
    calls = read(tmp_path, f"id,text,label,split\n{rows}", sheet)
    assert calls == [("7", "hello\nmy bill", "billing", "test"), ("8", "hi", "fares", "train")]
    assert list(stream_transcripts(tmp_path / "calls.csv")) == [call[:2] for call in calls]


def test_a_split_tells_calls_with_one_id_apart(tmp_path):
    table = "id,text,label,split\n7,a,x,train\n7,b,,\n7,c,y,test\n7,d,,\n8,e,,\n"
    expected = [("7", "a\nb", "x", "train"), ("7", "c\nd", "y", "test"), ("8", "e", "", "")]
    assert read(tmp_path, table) == expected
    with pytest.raises(InputError, match=r"Line 7 has no split.*'7'.*'test', 'train'"):
        read(tmp_path, table + "7,f,,")


TURNS = "id,conversation_id,text\n1,2,a\n2,2,b\n3,1,c\n4,1,d"


@pytest.mark.parametrize(
    "labels",
    [
        "conversation_id,label\n1,x\n2,y",
        "Call ID,label\n1,x\n2,y",
        "id,conversation_id,label\n1,1,x\n2,2,y",
        "id,conversation_id,label\n1,2,\n2,,y\n3,1,x",
        "id,label\n1,y\n3,x",
    ],
)
def test_a_label_file_names_the_column_of_its_ids(tmp_path, labels):
    assert read(tmp_path, TURNS, labels) == [("2", "a\nb", "y", ""), ("1", "c\nd", "x", "")]


def test_unnamed_ids_are_those_of_the_one_column_that_has_them(tmp_path):
    table = "id,conversation_id,text\n1,c2,a\n2,c2,b\n3,c1,c"
    for labels in ("c1 x\nc2 y", "3 x\n1 y"):
        assert [call[2] for call in read(tmp_path, table, labels)] == ["y", "x"]
    with pytest.raises(InputError, match="could be those of 'id' or of 'conversation_id'"):
        read(tmp_path, TURNS, "1 x\n2 y")
    assert [call[2] for call in read(tmp_path, TURNS, "1 x\n2 y", id=2)] == ["y", "x"]


@pytest.mark.parametrize("id", ["call_{}/transcript.wav", "/data/may/call_{}/transcript"])
def test_calls_that_share_a_file_name_are_matched_in_linear_time(tmp_path, monkeypatch, id):
    seen = []
    monkeypatch.setattr(label_files, "call_name", lambda n: seen.append(n) or n.split(".")[0])
    table = "id,text\n" + "".join(f"may/call_{n}/transcript.txt,a\n" for n in range(200))
    labels = "".join(f"{id.format(n)} t{n}\n" for n in range(200))
    assert [call[2] for call in read(tmp_path, table, labels)] == [f"t{n}" for n in range(200)]
    assert len(seen) < 10 * 200
