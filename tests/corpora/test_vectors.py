"""Every form of a user's vectors gives the same numbers, or a message that names the fault."""

import json
import pickle
import shutil
import struct

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from factorscope import InputError, load_vectors
from factorscope.experiments.vector_files import LabelledVectors

IDS = ["007", "Zoé/a", "NA"]
VALUES = np.array([[0, 0.5, -1.25], [3, 2e3, 0.125], [-1, 0, 4]])
ROWS = list(zip(IDS, VALUES, strict=True))
FRAME = pd.DataFrame(VALUES, IDS)


def lines(separator=",", start="", end="", mark="."):
    numbers = (separator.join(f"{x:g}".replace(".", mark) for x in row) for row in VALUES)
    return "".join(f"{a}{separator}{start}{b}{end}\n" for a, b in zip(IDS, numbers, strict=True))


def binary(vector, kind="FV"):
    sizes = b"".join(struct.pack("<bi", 4, size) for size in vector.shape)
    numbers = vector.astype("<f4" if kind[0] == "F" else "<f8").tobytes()
    return b"\0B" + kind.encode() + b" " + sizes + numbers


def ark(kind="FV"):
    shape = (1, -1) if kind[1] == "M" else -1
    return b"".join(f"{key} ".encode() + binary(row.reshape(shape), kind) for key, row in ROWS)


def with_scp(folder, archive="/moved/exp/x.ark"):
    (folder / "x.ark").write_bytes(data := ark())
    ends = {key: data.index(f"{key} ".encode()) + len(key.encode()) + 1 for key in IDS}
    text = "".join(f"{key} {archive}:{end}\n" for key, end in ends.items())
    (folder / "x.scp").write_text(text, "utf-8")
    return folder / "x.scp"


def assert_right(source, **options):
    read = load_vectors(source, **options)
    assert sorted(read.ids) == sorted(IDS)
    assert_array_equal(read.of(IDS[::-1]), VALUES[::-1])
    return read


def written(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


FORMS = {
    "plain.csv": "id,a,b,c\n" + lines(),
    "headerless.csv": lines(),
    "excel.csv": "\ufeffMy vectors\r\n\r\nID;v1;v2;v3\r\n" + lines(";", mark=","),
    "tabs.txt": "utt\tx0\tx1\tx2\n" + lines("\t"),
    "pandas.csv": FRAME.to_csv(),
    "indexed.csv": FRAME.reset_index(names="id").to_csv(),
    "labelled.csv": FRAME.assign(label=[1, 2, 1], seconds=2.5).to_csv(index_label="id"),
    "lists.csv": pd.DataFrame({"id": IDS, "embedding": VALUES.tolist()}).to_csv(index=False),
    "lists.parquet": pd.DataFrame({"id": IDS, "n": 1, "vector": list(VALUES)}).to_parquet(),
    "lists.jsonl": "".join(json.dumps({"id": a, "x": b.tolist()}) + "\n" for a, b in ROWS),
    "spaces.txt": lines(" "),
    "text.ark": lines(" ", " [ ", " ]"),
    "text.txt": lines(" ", " [ ", " ]").replace("\n", "\r\n"),
    "rows.ark": lines(" ", " [\n  ", " ]"),
    **{f"{kind}.ark": ark(kind) for kind in ("FV", "DV", "FM", "DM")},
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_of_file(tmp_path, name):
    assert_right(written(tmp_path, name, FORMS[name]))


def test_arrays_dicts_and_frames(tmp_path):
    for arrays in [
        dict(ROWS),
        {key: row[None] for key, row in ROWS},
        {"id": IDS, "vectors": VALUES},
        {"names": np.char.encode(IDS, "utf-8"), "embeddings": VALUES.astype(np.float16)},
    ]:
        np.savez(tmp_path / "v.npz", **arrays)
        assert_right(tmp_path / "v.npz")
        assert_right(arrays)
    assert_right(FRAME)
    assert_right(FRAME.reset_index(names="name").assign(speaker=[1, 2, 3]))
    assert_right(pd.DataFrame({"id": IDS, "embedding": list(VALUES)}))
    assert_right(load_vectors(FRAME).to_frame())


@pytest.mark.parametrize("name", ["v.csv", "v.npz"])
def test_our_exports_read_back_without_their_numeric_labels(tmp_path, name):
    labels = {"id": ["=1", *IDS[1:]], "speaker": "123", "phrase": "001", "corpus": "999"}
    columns = {role: np.array(list(column)) for role, column in labels.items()}
    LabelledVectors(columns, VALUES / 3, "i").save(tmp_path / name)
    read = load_vectors(tmp_path / name)
    assert_array_equal(read.of(labels["id"]), VALUES / 3)
    assert "'speaker', 'phrase', 'corpus'" in read.notes[0]


def test_an_scp_finds_its_archive_also_in_a_folder_or_zip(tmp_path):
    (folder := tmp_path / "exp").mkdir()
    (folder / "num_utts.ark").write_text("007 3\n")
    assert_right(with_scp(folder), confine=True)
    assert_right(folder)
    assert_right(shutil.make_archive(folder, "zip", folder))
    (folder / "x.ark").rename(tmp_path / "x.ark")
    scp = with_scp(folder, tmp_path / "x.ark")
    (folder / "x.ark").unlink()
    assert_right(scp)
    with pytest.raises(InputError, match="which is missing"):
        load_vectors(scp, confine=True)


def test_a_folder_of_arrays(tmp_path):
    (tmp_path / "Zoé").mkdir()
    for key, row in ROWS:
        np.save(tmp_path / f"{key}.npy", row)
    assert_right(tmp_path)


def test_nothing_is_run_or_unpickled(tmp_path):
    class Marks:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.savez(tmp_path / "v.npz", id=np.array([Marks()]), vectors=VALUES[:1])
    for path, message in [
        (written(tmp_path, "a.scp", f"a touch {tmp_path / 'ran'} |\n"), "never run"),
        (written(tmp_path, "a.ark", b"a PKL" + pickle.dumps(Marks())), "not a vector"),
        (written(tmp_path, "b.scp", "a a.ark:2\n"), "not a vector"),
        (written(tmp_path, "a.pkl", pickle.dumps(Marks())), "is a pickle"),
        (tmp_path / "v.npz", "Python objects"),
    ]:
        with pytest.raises(InputError, match=message):
            load_vectors(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,v1,v2\na,1,2\nb,1\n", "Line 3 of a.csv has an empty cell"),
        ("a.csv", "id,v1,v2\na,x,2\n", "Line 2 of a.csv has 'x'"),
        ("a.csv", "id,v1,v2\na,1,2\nb,nan,2\n", "NaN.* for 'b'"),
        ("a.csv", "id,v1,v2\na,1,2\na,1,3\n", "'a' has two different vectors"),
        ("a.csv", "id,v1,v2\n", "no vectors"),
        ("a.csv", "id,text\na,hello\n", "columns of numbers"),
        ("a.csv", "v1,v2,v3\n0.5,1.5,2.5\n", "no column of ids"),
        ("a.csv", "0.25,1.5,2.5\n0.5,1.5,2.5\n", "no column of ids"),
        ("a.ark", "a [ 1 2 ]\nb [ 1 2 3 ]\nc [ 3 4 ]\n", "2 numbers, but not 'b'.* has 3"),
        ("a.ark", b"a " + binary(VALUES, "FM"), r"'a' has the shape \(3, 3\)"),
        ("a.ark", "a [\n 1 2\n 3 4 ]\n", r"'a' has the shape \(2, 2\)"),
        ("a.ark", ark()[:-2], "'NA' in a.ark is cut short"),
        ("a.npz", "id,v1\n", "damaged"),
        ("a.npy", "", "has no ids"),
    ],
)
def test_faults_are_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        load_vectors(written(tmp_path, name, content))


def test_faults_in_python_are_named():
    for source, message in [
        (VALUES, "Vectors need ids"),
        ({"id": IDS[:2], "vectors": VALUES}, "2 ids.* 3 rows"),
        ({"a": [1, None]}, "'a' is not a vector"),
        ("absent.csv", "does not exist"),
    ]:
        with pytest.raises(InputError, match=message):
            load_vectors(source)


def test_ids_match_less_suffixes_and_folders_but_never_in_doubt():
    vectors = load_vectors({"/data/ann/take 1.WAV": [1, 1], "bo\\1": [2, 2], "call.1": [3, 3]})
    found = vectors.of(["wavs/bo/1", "ann/take_1", "call.1", "call.1"])
    assert found[:, 0].tolist() == [2, 1, 3, 3]
    with pytest.raises(InputError, match=r"2 of the 3 takes: 'cy/1', 'call\.2'"):
        vectors.of(["cy/1", "call.2", "bo/1"], "takes")
    with pytest.raises(InputError, match="do not tell which"):
        vectors.of(["men/bo/1", "women/bo/1"])
    with pytest.raises(InputError, match="do not tell which"):
        load_vectors({"a/1": [1, 1], "b/1": [2, 2]}).of(["1"])
