import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness import BadInput
from harness.store.scratch import _remove_abandoned, scratch


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "it's $a [folder]"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def left_behind(old=True):
    """As after a power cut: a folder with records that no process looks after."""
    with scratch() as folder:
        pass
    folder.mkdir()
    (folder / "records").touch()
    if old:
        os.utime(folder, (0, 0))
    return folder


def next_command():
    _remove_abandoned.cache_clear()
    with scratch():
        pass


def test_the_folder_is_private_and_goes_even_after_an_error(temporary):
    with pytest.raises(KeyboardInterrupt), scratch() as folder:
        assert folder.parent == temporary and folder.stat().st_mode & 0o777 == 0o700
        (folder / "records").touch()
        raise KeyboardInterrupt
    assert not list(temporary.iterdir())


def test_the_folder_goes_where_there_is_no_shell(temporary, monkeypatch):
    def missing(*_, **__):
        raise FileNotFoundError

    monkeypatch.setattr(subprocess, "Popen", missing)
    with scratch() as folder:
        (folder / "records").touch()
    assert not list(temporary.iterdir())


def test_an_abandoned_folder_is_swept_and_a_live_or_young_one_is_not(temporary):
    left_behind()
    young = left_behind(old=False)
    with scratch() as live:
        os.utime(live, (0, 0))
        next_command()
        assert set(temporary.iterdir()) == {live, young}


def test_a_sweep_leaves_the_folders_of_other_machines_and_follows_no_link(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "node-1")
    elsewhere = left_behind()
    monkeypatch.setattr(socket, "gethostname", lambda: "node")
    link = left_behind()
    link.symlink_to(Path(shutil.move(link, "mine")).absolute())
    os.utime(link, (0, 0), follow_symlinks=False)
    next_command()
    assert (elsewhere / "records").exists() and Path("mine/records").exists()


def test_no_other_folder_stands_in_for_a_tmpdir_that_cannot_be_written(temporary):
    temporary.rmdir()
    with pytest.raises(BadInput, match=r"\[folder\] cannot be written: No such file.*set TMPDIR"), scratch():
        pass
