"""A damaged or hostile model file gets one sentence, and never a crash or a wrong answer."""

import copy
import io
import json
import random
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from factorscope import InputError, SpeakerModel, ThemeExperiment, ThemeModel, ThemeSettings
from factorscope.corpora.transit import generate_transit
from factorscope.experiments.themes import refined
from factorscope.runtime import archive

FIXTURES = Path(__file__).parents[1] / "fixtures"
MODELS = sorted(FIXTURES.glob("*-format-1/*.model"))
CVECTOR = FIXTURES / "themes-format-1/cvector.model"
TAKE = FIXTURES / "speakers-format-1/synthetic-a.flac"
TRIES = 60  # changes to each model
every_model = pytest.mark.parametrize(
    "source",
    [*MODELS, "refined", "tfidf_svm"],
    ids=lambda m: getattr(m, "stem", f"new {m}"),
    indirect=True,
)


@pytest.fixture(scope="module")
def source(request, tmp_path_factory):
    """A model of format 1, or a new one: `refined` with its topics, or an SVM with its reader."""
    if isinstance(request.param, Path):
        return request.param
    corpus = generate_transit(100)
    corpus = replace(corpus, texts=[text[:60] for text in corpus.texts])
    path = tmp_path_factory.mktemp("themes") / "model"
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "refined":
            patch.setattr(refined, "LEXICAL", (*refined.LEXICAL, "topics"))
        model = ThemeExperiment(corpus, ThemeSettings(2, 3, 2)).model(request.param)
    assert model.reader or model.head.topics
    model.save(path)
    return path


def answers(source, path):
    if source.parent.name.startswith("themes"):
        model, texts = ThemeModel.load(path), ["I lost my bag on the bus, a fine", ""]
        return np.c_[
            model.log_probabilities(texts), [one.probability for one in model.explain(texts)]
        ]
    model = SpeakerModel.load(path)
    frames = model.frames(TAKE)[:40]
    model = model.enrol("new", [frames])
    return np.array([model.verify(name, [frames]) for name in model.speakers])


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def rewritten(source, path, changes, compression=zipfile.ZIP_STORED):
    """A copy with other members and true checksums, as only a forger would make."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w", compression) as new:
        new.comment = old.comment
        for name in old.namelist():
            new.writestr(name, changes.get(name) or old.read(name))
    return path


def as_tree(text):
    return {"tree.npy": npy(np.frombuffer(text.encode(), np.uint8))}


def some(items):
    items = list(items)
    return random.Random(0).sample(items, min(TRIES, len(items)))


def wrong_arrays(array):
    yield from (array[None], array.astype(complex), array.astype(str), np.array(1.0))
    for axis, length in enumerate(array.shape[:2]):  # loadings of another rank are a sound model
        for wrong in {0, 1, length - 1, length + 1} - {length, -1} if length else ():
            yield array.take(np.arange(wrong), axis, mode="wrap")
    if array.size and array.dtype.kind == "f":
        yield from (array + np.nan, array + np.inf, array.astype(int))
    if array.size and array.dtype.kind == "i":
        yield from (-1 - array, array + 10**6)


def places(node, trail=()):
    """The way to every node of a JSON tree, with two items of each list."""
    yield trail
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(min(len(node), 2)):
            yield from places(node[key], (*trail, key))


@every_model
def test_an_array_of_a_wrong_shape_type_or_range_is_refused(source, tmp_path):
    with np.load(source) as arrays:
        changes = [
            (name, wrong)
            for name in arrays.files
            for wrong in (wrong_arrays(arrays[name]) if name != "tree" else ())
        ]
    expected = answers(source, source)
    for name, wrong in some(changes):
        path = rewritten(source, tmp_path / "model", {f"{name}.npy": npy(wrong)})
        try:
            found = answers(source, path)
        except InputError as error:
            assert "damaged" in str(error)
        else:
            assert_allclose(found, expected, err_msg=f"{name} {wrong.dtype} {wrong.shape}")


@every_model
def test_another_layout_in_memory_gives_the_same_answers(source, tmp_path):
    with np.load(source) as arrays:
        changes = {f"{name}.npy": npy(np.asfortranarray(arrays[name])) for name in arrays.files}
    path = rewritten(source, tmp_path / "model", changes)
    assert_allclose(answers(source, path), answers(source, source), rtol=1e-3, atol=1e-3)


@every_model
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_changed_tree_is_refused_or_is_another_model(source, tmp_path):
    with archive.opened(source) as (tree, _):
        values = [None, "x", -1, 0, 10**9, 10**400, 1e-300, np.nan, True, [], {}, {"array": 0}]
        changes = [(trail, value) for trail in places(tree) if trail for value in values]
    shape = answers(source, source).shape
    for trail, value in some(changes):
        node = changed = copy.deepcopy(tree)
        for key in trail[:-1]:
            node = node[key]
        node[trail[-1]] = value
        path = rewritten(source, tmp_path / "model", as_tree(json.dumps(changed)))
        try:
            found = answers(source, path)
        except InputError as error:
            assert str(error).endswith(".")
        else:
            assert found.shape[1:] == shape[1:] and np.isfinite(found).all(), (trail, value)


def test_any_damaged_byte_is_noticed_or_harmless(tmp_path):
    content, expected, path = CVECTOR.read_bytes(), answers(CVECTOR, CVECTOR), tmp_path / "model"
    for place in some(range(len(content))) + list(range(len(content) - 160, len(content))):
        flipped = content[:place] + bytes([content[place] ^ 0x41]) + content[place + 1 :]
        for damaged in (flipped, content[:place]):
            path.write_bytes(damaged)
            try:
                assert_allclose(answers(CVECTOR, path), expected)
            except InputError as error:
                assert "damaged" in str(error)


def test_a_shape_that_shrank_does_not_dodge_the_checksum(tmp_path):
    with (path := tmp_path / "entry").open("wb") as file:
        archive.write(file, np.zeros(90_000))
    path.write_bytes(path.read_bytes().replace(b"(90000,)", b"(10000,)"))
    with pytest.raises(archive.DamagedArchive):
        archive.read(path)


@pytest.mark.parametrize(
    ("changes", "compression"),
    [
        (as_tree("[" * 10**5 + "]" * 10**5), zipfile.ZIP_DEFLATED),
        (as_tree("[" * 600 + "]" * 600), zipfile.ZIP_DEFLATED),
        (as_tree(json.dumps([{"array": 0}] * 1000)), zipfile.ZIP_DEFLATED),
        ({"arr_0.npy": npy(np.zeros(1)).replace(b"(1,), }" + b" " * 14, b"(%d,), }" % 10**14)}, 0),
        ({"arr_0.npy": npy(np.array([print]))}, 0),
        ({"arr_0.npy": b"not an array"}, 0),
        ({}, zipfile.ZIP_BZIP2),
    ],
)
def test_a_hostile_archive(changes, compression, tmp_path):
    with pytest.raises(InputError, match="not a factorscope model, or is damaged"):
        ThemeModel.load(rewritten(CVECTOR, tmp_path / "model", changes, compression))


def test_a_model_past_the_limit_says_so(monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="more than a model may"):
        ThemeModel.load(CVECTOR)
