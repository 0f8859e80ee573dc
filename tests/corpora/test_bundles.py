import zipfile

import pytest

from factorscope.corpora.files.bundles import bundle_files, opened_bundle, path_inside
from factorscope.errors import InputError


def make_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def test_wrapper_and_litter_are_dropped_and_nothing_stays(tmp_path):
    names = ["top/é/1.txt", "top\\b\\2.txt", "__MACOSX/top/._1.txt", "top/.DS_Store", "Thumbs.db"]
    with opened_bundle(make_zip(tmp_path / "a.zip", dict.fromkeys(names, "x"))) as folder:
        found = [file.relative_to(folder).as_posix() for file in bundle_files(folder)]
    assert found == ["b/2.txt", "é/1.txt"]
    assert not folder.exists()


@pytest.mark.parametrize("name", ["../out.txt", "a/../../out.txt", "..\\out.txt", "{}/out.txt"])
def test_names_that_lead_outside_are_refused(tmp_path, name):
    name = name.format(tmp_path)
    path = make_zip(tmp_path / "a.zip", {name: "x"})
    with pytest.raises(InputError, match="outside its folder"), opened_bundle(path):
        pass
    with pytest.raises(InputError, match="outside its folder"):
        path_inside(tmp_path / "inner", name)
    assert not (tmp_path / "out.txt").exists()


def test_unpacked_size_and_damage(tmp_path):
    path = make_zip(tmp_path / "a.zip", {"a.txt": bytes(3 * 2**20)})
    with pytest.raises(InputError, match="limit of 2 MB"), opened_bundle(path, 2 * 2**20):
        pass
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged"), opened_bundle(path):
        pass
