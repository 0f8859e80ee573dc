import pytest

from factorscope import InputError, load_transcripts
from factorscope.corpora.text.transcript_files import preview, stream_transcripts

TURNS = """\
call_id,Role,text,theme
1,Agent,hello there,fares
2,Agent,good morning,lost
1,customer,ticket price,
2,Customer ,my umbrella,
2,,hold music,
1,CUSTOMER:,for children,
3,Agent,nobody answers,lost
"""
SAID = ["ticket price\nfor children", "my umbrella", ""]


@pytest.fixture
def calls(tmp_path):
    (path := tmp_path / "turns.csv").write_text(TURNS)
    return path


def test_only_the_chosen_turns_count_and_any_turn_gives_the_theme(calls):
    corpus = load_transcripts(calls, turns_of="customer")
    assert corpus.texts == SAID
    assert corpus.theme_names() == ["fares", "lost", "lost"]
    report = " ".join(corpus.notes)
    assert "Took the 3 turns" in report
    assert "not those of 'Agent'" in report
    assert "name no speaker: 1" in report
    assert "hold music" in load_transcripts(calls).texts[1]
    assert load_transcripts(calls, turns_of=["agent", "customer"]).texts[1].count("\n") == 1


def test_transcripts_to_label_are_joined_alike(calls):
    assert [text for _, text in stream_transcripts(calls, turns_of="Customer")] == SAID
    assert [name.lower() for name in preview(calls).speakers][:2] == ["agent", "customer"]


def test_a_column_of_another_name_is_chosen(calls):
    calls.write_text(TURNS.replace("Role", "who"))
    with pytest.raises(InputError, match="no column of speakers"):
        load_transcripts(calls, turns_of="customer")
    assert load_transcripts(calls, turns_of="customer", turn_speaker="who").texts == SAID


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"turns_of": "caller"}, "by 'caller'.*'Agent'"),
        ({"turns_of": "agent", "id": ""}, "column of ids"),
        ({"turn_speaker": "Role"}, "--turns-of"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused_before_any_call(calls, options, message):
    with pytest.raises(InputError, match=message):
        next(stream_transcripts(calls, **options))
