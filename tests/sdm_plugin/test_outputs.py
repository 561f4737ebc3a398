import os

import pytest
from sdm_workbench.sdm_plugin.errors import InputError
from sdm_workbench.sdm_plugin.outputs import Outputs


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_sidecars_move_with_the_file_and_stale_statistics_go(tmp_path):
    for name in ("map.tif", "map.tif.aux.xml", "other.txt"):
        (tmp_path / name).write_text("old")
    with Outputs() as outputs:
        staged = outputs.stage(tmp_path / "map.tif")
        staged.write_text("new")
        staged.with_suffix(".qml").write_text("style")
    assert contents(tmp_path) == {"map.tif": "new", "map.qml": "style", "other.txt": "old"}


def test_one_locked_file_leaves_every_output_as_it_was(tmp_path, monkeypatch):
    def replace(source, destination, real=os.replace):
        if source == tmp_path / "b":
            raise PermissionError(13, "in use")
        real(source, destination)

    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(InputError, match="in use.*Close it"), Outputs() as outputs:
        for name in "ab":
            (tmp_path / name).write_text("old")
            outputs.stage(tmp_path / name).write_text("new")
    assert contents(tmp_path) == {"a": "old", "b": "old"}


def test_two_outputs_cannot_share_a_path(tmp_path):
    with pytest.raises(InputError, match="Two outputs"), Outputs() as outputs:
        outputs.stage(tmp_path / "a")
        outputs.stage(tmp_path / "." / "a")
    assert contents(tmp_path) == {}
