"""Users' transcripts: every form gives the same corpus, and every fault its message."""

import csv
import json
import random
import shutil
import tracemalloc
import unicodedata

import numpy as np
import pandas as pd
import pytest

from factorscope.corpora.files import tables
from factorscope.corpora.text import protocols, transcript_files, transcript_import
from factorscope.corpora.text.transcript_files import preview, stream_transcripts
from factorscope.corpora.transcript_sources import load_transcripts
from factorscope.errors import InputError

CALLS = [(f"Où est l'arrêt du bus {n}, près de la gare ?", "Itinéraire") for n in range(10)]
CALLS += [(f"Le ticket à l'unité coûte {n} € ; c'est très cher", "Tarifs") for n in range(10)]


def write(path, rows, encoding="utf-8", **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


@pytest.fixture(autouse=True)
def twenty_labels_are_plenty(monkeypatch):
    monkeypatch.setattr(protocols, "FEW_LABELS", 0)
    monkeypatch.setattr(protocols, "FEW_PER_THEME", 0)


@pytest.fixture
def load(tmp_path):
    def load(rows, header=("text", "label"), **options):
        return load_transcripts(write(tmp_path / "calls.csv", [header, *rows]), **options)

    return load


def calls_of(corpus):
    return list(zip(corpus.texts, corpus.theme_names(), strict=True))


def write_folder(folder, calls=CALLS):
    for number, (text, theme) in enumerate(calls):
        (folder / theme).mkdir(parents=True, exist_ok=True)
        (folder / theme / f"{number:02}.txt").write_text(text + "\n", "utf-8")
    return folder


def write_kaldi(folder, calls=CALLS, labels="utt2label"):
    folder.mkdir(parents=True)
    lines = [(f"u{n} {text}\n", f"u{n}\t{theme}\n") for n, (text, theme) in enumerate(calls)]
    (folder / "text").write_text("".join(text for text, _ in lines), "utf-8")
    (folder / labels).write_text("".join(label for _, label in lines[::-1]), "utf-8")
    return folder


def every_form(folder):
    frame = pd.DataFrame(CALLS, columns=["TRANSCRIPT", "Intent"])
    frame.to_csv(folder / "a.tsv", sep="\t")
    frame.to_excel(folder / "a.xlsx", index=False, startrow=2, startcol=1)
    frame.to_json(folder / "a.jsonl", orient="records", lines=True)
    frame.to_parquet(folder / "a.parquet")
    excel = [["Appels de mars", ""], [], ["Texte", "Theme"], *CALLS[:5], ["", ""], *CALLS[5:]]
    write(folder / "excel.csv", excel, "cp1252", delimiter=";")
    decomposed = [[unicodedata.normalize("NFD", cell) for cell in call] for call in CALLS]
    write(folder / "table/decomposed.csv", [["text", "label"], *decomposed])
    (write_folder(folder / "themes") / "Tarifs/call.wav").write_bytes(b"RIFF")
    write_kaldi(folder / "kaldi")
    for name in ["themes", "kaldi", "table"]:
        shutil.make_archive(folder / name, "zip", folder, name)
    return [*folder.iterdir(), folder / "kaldi/text"]


def test_every_form_gives_the_same_corpus(tmp_path):
    paths = every_form(tmp_path)
    splits = set()
    assert len(paths) == 12
    for path in paths:
        corpus = load_transcripts(path)
        assert (calls_of(corpus), corpus.language) == (CALLS, "fr"), path
        assert [text for _, text in stream_transcripts(path)] == [text for text, _ in CALLS]
        assert preview(path).roles["text"] and len(preview(path).rows) == 8
        splits.add(tuple(corpus.split))
    (split,) = splits
    assert np.bincount(split).tolist() == [12, 4, 4]
    assert "'Tarifs/call.wav'" in " ".join(load_transcripts(tmp_path / "themes.zip").notes)


@pytest.mark.parametrize("header", [[["Theme", "ID"]], []])
def test_a_label_file_that_is_a_table(tmp_path, header):
    rows = [[theme, f"u{n}"][:: 1 if header else -1] for n, (_, theme) in enumerate(CALLS)]
    labels = write(tmp_path / "key.csv", header + rows)
    text = write_kaldi(tmp_path / "kaldi", labels="other") / "text"
    assert calls_of(load_transcripts(text, labels_file=labels)) == CALLS
    assert calls_of(load_transcripts(text)) == [(text, "") for text, _ in CALLS]


@pytest.mark.parametrize("form", ["tables", "folders", "kaldi"])
def test_a_file_or_folder_per_split(tmp_path, form):
    for name, calls in [("train", CALLS[2:-2]), ("Test", CALLS[:2] + CALLS[-2:])]:
        if form == "tables":
            write(tmp_path / f"{name}.csv", [["text", "label"], *calls])
        else:
            (write_folder if form == "folders" else write_kaldi)(tmp_path / name, calls)
    corpus = load_transcripts(tmp_path)
    assert [calls_of(corpus)[row] for row in corpus.rows("test")] == CALLS[:2] + CALLS[-2:]
    assert np.bincount(corpus.split).tolist() == [12, 4, 4]


def test_turns_join_in_order_wherever_they_stand(load):
    rows = [[n, 10, "merci", ""] for n in range(20)]
    rows += [[n, 2, text, theme] for n, (text, theme) in enumerate(CALLS)]
    corpus = load(rows, ["Conversation ID", "turn", "text", "label"])
    assert calls_of(corpus) == [(f"{text}\nmerci", theme) for text, theme in CALLS]
    assert corpus.ids == [str(n) for n in range(20)]
    assert load(rows, ["appel", "turn", "text", "label"], id="appel").texts == corpus.texts


def test_turns_with_the_id_on_the_first_only(load):
    rows = [row for n, call in enumerate(CALLS) for row in ([n, *call], ["", "merci", ""])]
    assert load(rows, ["call_id", "text", "label"]).texts == [f"{t}\nmerci" for t, _ in CALLS]


def test_turns_that_disagree_are_refused_unless_the_id_is_a_group(load):
    rows, header = [[n % 10, *call] for n, call in enumerate(CALLS)], ["call_id", "text", "label"]
    with pytest.raises(InputError, match=r"Lines 2 and 12 .* differ in label"):
        load(rows, header)
    corpus = load(rows, header, group="call_id")
    assert calls_of(corpus) == CALLS
    assert corpus.split[:10].tolist() == corpus.split[10:].tolist()


def test_theme_names_stay_text_and_spellings_merge(load):
    names = ["NA", "None", "007", "7", "=1+1", "<img src=x onerror=y>", "Fares", "Fares", "fares "]
    corpus = load([(f"<unk> =word{n} [noise]", name) for n, name in enumerate(names * 3)])
    assert corpus.themes == sorted(set(names) - {"fares "})
    assert corpus.texts[0] == "<unk> =word0 [noise]"
    assert "Merged 'fares' into the theme 'Fares'." in corpus.notes


def test_empty_texts_stay_and_unlabelled_rows_are_reported(load):
    corpus = load([("", "Tarifs"), ("sans thème", ""), ("et le la", "Tarifs"), *CALLS])
    assert calls_of(corpus) == [("", "Tarifs"), ("sans thème", ""), ("et le la", "Tarifs"), *CALLS]
    report = " ".join(corpus.notes)
    assert "Kept 2 that are empty or all stop words" in report
    assert "Kept 1 with no label" in report


@pytest.mark.parametrize("seed", range(4))
def test_groups_and_duplicates_stay_on_one_side(load, seed):
    rows = [[*call, f"g{n // 2}"] for n, call in enumerate(CALLS)]
    rows += [[text.upper() + " !", theme, ""] for text, theme in CALLS]
    split = load(rows, ["text", "label", "Group"], seed=seed).split.tolist()
    assert split[:20] == split[20:] and split[:20:2] == split[1:20:2]
    assert set(split) == {0, 1, 2}


def test_a_given_split_is_kept_and_its_leaks_reported(load):
    sides = ["Training", "TRAIN", "validation", "test "] * 5
    rows = [[*call, side] for call, side in zip(CALLS, sides, strict=True)]
    corpus = load([*rows, [*CALLS[0], "test"]], ["text", "label", "split"])
    assert corpus.split.tolist() == [0, 0, 1, 2] * 5 + [2]
    assert "1 in dev or test share their text with train" in corpus.notes[-2]


@pytest.mark.parametrize(
    ("rows", "third", "message"),
    [
        (CALLS[:10], "", "only theme is 'Itinéraire': at least two"),
        ([], "", "has no transcript"),
        ([[*call, "spare"] for call in CALLS], "split", "Line 2 has the split 'spare'"),
        ([[*call, "test"] for call in CALLS], "split", "no transcript to train on"),
        (CALLS, "Label", "several columns named 'label'"),
    ],
)
def test_messages(load, rows, third, message):
    with pytest.raises(InputError, match=message):
        load(rows, ["text", "label", third])


def test_chosen_columns_language_and_errors(load, tmp_path):
    with pytest.raises(InputError, match="no text column among 'dit', 'motif'"):
        load(CALLS, ["dit", "motif"])
    assert preview(tmp_path / "calls.csv").columns == ["dit", "motif"]
    corpus = load(CALLS, ["dit", "motif"], text="Dit", label="motif", language="none", wer=0.5)
    assert corpus.clean_texts == [text for text, _ in CALLS]
    assert corpus.language == "none" and 0.35 < corpus.wer < 0.65


@pytest.mark.parametrize(
    ("module", "limit"), [(transcript_files, "MAX_DOCUMENTS"), (transcript_import, "MAX_THEMES")]
)
def test_limits(load, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InputError, match="limit of 1"):
        load(CALLS)


def test_a_stream_keeps_ids_order_and_empty_texts(tmp_path):
    rows = [("007", "b"), ("2", ""), ("7", "=a")]
    assert list(stream_transcripts(write(tmp_path / "a.csv", [("ID", "text"), *rows]))) == rows


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_stream_has_no_row_limit_and_holds_no_rows(tmp_path, monkeypatch, name):
    frame = pd.DataFrame({"call_id": np.arange(10_000) // 2, "text": "word " * 200})
    frame.to_csv(tmp_path / "a.csv")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    monkeypatch.setattr(tables, "MAX_ROWS", 10)
    tracemalloc.start()
    count = sum(1 for _ in stream_transcripts(tmp_path / name))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 5000 and peak < (tmp_path / name).stat().st_size / 5


def streamed(path, **options):
    return list(stream_transcripts(path, **options))


@pytest.mark.parametrize("seed", range(3))
def test_a_stream_joins_turns_as_learning_does(tmp_path, seed):
    rows = [
        [n, turn, f"{turn} {text}", theme]
        for n, (text, theme) in enumerate(CALLS)
        for turn in "123"
    ]
    rows[20:40] = random.Random(seed).sample(rows[20:40], 20)
    path = write(tmp_path / "a.csv", [["call_id", "turn", "text", "label"], *rows])
    corpus = load_transcripts(path)
    assert streamed(path) == list(zip(corpus.ids, corpus.texts, strict=True))
    assert dict(streamed(path))["9"] == "\n".join(f"{turn} {CALLS[9][0]}" for turn in "123")
    assert len(streamed(path, id="")) == len(streamed(path, group="call_id")) == 60


def test_ids_name_the_files_rows(tmp_path):
    (tmp_path / "a.csv").write_text('Title\n\ntext,n\n"a\nb",1\n\n,\nc,2\n')
    (tmp_path / "a.jsonl").write_text('{"text": "a\\nb"}\n\n\n{"text": "c"}\n')
    for name in ["a.csv", "a.jsonl"]:
        assert streamed(tmp_path / name) == [("1", "a\nb"), ("4", "c")]


def test_plain_ids_may_start_again_on_each_sheet(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        for month, calls in [("May", CALLS[:10]), ("June", CALLS[10:])]:
            frame = pd.DataFrame(calls, columns=["text", "label"])
            frame.to_excel(book, sheet_name=month, index_label="id")
    assert calls_of(load_transcripts(path)) == CALLS
    assert load_transcripts(path, id="").ids[9:11] == ["May:10", "June:1"]
    assert load_transcripts(path, label="sheet").themes == ["June", "May"]


def test_a_data_frame_is_a_table(load):
    frame = pd.DataFrame([*CALLS, ("sans thème", None)], columns=["Text", "Reason"])
    corpus = load_transcripts(frame.astype({"Reason": "category"}), label="Reason")
    assert calls_of(corpus) == [*CALLS, ("sans thème", "")]
    assert corpus.split[:-1].tolist() == load(CALLS).split.tolist()
    with pytest.raises(InputError, match="DataFrame, not list"):
        load_transcripts(CALLS)


def test_layouts_without_a_header(tmp_path):
    write(tmp_path / "a.tsv", [[theme, text, ""] for text, theme in CALLS], delimiter="\t")
    write(tmp_path / "b.txt", CALLS, delimiter="\t")
    (tmp_path / "c.txt").write_text("".join(f"__label__{y} {x}\n" for x, y in CALLS), "utf-8")
    (tmp_path / "d.json").write_text(json.dumps({"train": CALLS[:-2], "test": CALLS[-2:]}))
    for path in tmp_path.iterdir():
        roles = preview(path).roles
        assert calls_of(load_transcripts(path)) == CALLS, path
        assert calls_of(load_transcripts(path, text=roles["text"], label=roles["label"])) == CALLS
    assert load_transcripts(tmp_path / "d.json").rows("test").tolist() == [18, 19]


@pytest.mark.parametrize("header", [[], [["n", "", "Motif"]], [["0", "1", "2"]]])
def test_columns_by_number(tmp_path, header):
    path = write(tmp_path / "a.csv", header + [[n + 1, *call] for n, call in enumerate(CALLS)])
    text, label = ("1", "2") if ["0", "1", "2"] in header else (2, 3)  # a name comes first
    assert calls_of(load_transcripts(path, text=text, label=label)) == CALLS


def test_text_that_spilt_is_joined_and_other_columns_are_named(load):
    rows = [["0:10", theme, text, "", ""] for text, theme in CALLS]
    rows[3][3] = "merci"
    corpus = load(rows, ["start", "label", "text", "", ""])
    assert corpus.texts[2:4] == [CALLS[2][0], f"{CALLS[3][0]}, merci"]
    assert "Did not use the columns 'start'." in corpus.notes


def test_lines_are_kaldis_only_if_something_says_so(tmp_path):
    (path := tmp_path / "text.txt").write_text("refund please\ninvoice\n")
    with pytest.raises(InputError, match="--layout lines"):
        streamed(tmp_path)
    assert streamed(path, layout="lines") == [("1", "refund please"), ("2", "invoice")]
    (tmp_path / "utt2spk").write_text("refund ann\n")
    assert streamed(path) == [("refund", "please"), ("invoice", "")]


def test_turkish_spellings_of_a_theme_merge(load):
    names = ["İptal", "iptal", "iptal", "KAYIP", "kayıp", "kayıp"] * 3
    assert load([(f"söz{n}", name) for n, name in enumerate(names)]).themes == ["iptal", "kayıp"]


@pytest.mark.parametrize(
    ("last", "kept"),
    [
        ([("Total", "", "", "1 234,5")], 0),
        ([(), ("TOTAL:", "20", "20", ""), ()], 0),
        ([("", "Grand total", "", "=SUM(D2:D21)")], 0),
        ([("", "total", "", "")], 1),
        ([("", "total", "7", "")], 1),
        ([("Total", "the oil company called", "", "")], 1),
        ([("Total", "", "", "3"), (), ("c", "one more call", "", "")], 2),
    ],
)
def test_a_total_at_the_end_is_no_call(last, kept, tmp_path):
    rows = [(f"c{n}", *call, "60") for n, call in enumerate(CALLS)]
    path = write(tmp_path / "calls.csv", [("id", "text", "label", "seconds"), *rows, *last])
    corpus = load_transcripts(path)
    assert len(corpus.texts) == 20 + kept
    assert any("is a total" in note for note in corpus.notes) == (not kept)
    assert [name for name, _ in stream_transcripts(path)] == corpus.ids


def test_each_sheet_may_end_in_a_total(tmp_path):
    with pd.ExcelWriter(tmp_path / "calls.xlsx") as book:
        for name, calls in (("March", CALLS[:10]), ("April", CALLS[10:])):
            frame = pd.DataFrame([*calls, ("", "")], columns=["text", "label"])
            frame.insert(0, "day", [*range(10), "Total"])
            frame.to_excel(book, sheet_name=name, index=False)
    assert [text for _, text in stream_transcripts(tmp_path / "calls.xlsx")] == [
        t for t, _ in CALLS
    ]
