"""What a replaced output keeps, and what its errors are called."""

import errno
import os
import stat
import struct
from pathlib import Path

import numpy as np
import pytest

from molxlate.io.journal import Journal
from molxlate.io.locks import claimed
from molxlate.io.outputs import copy_files, whole_file
from molxlate.nn import checkpoint

JOB = {"model": "a"}
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root may give a file away")


@pytest.fixture(autouse=True)
def usual_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


@pytest.fixture
def output(tmp_path):
    (tmp_path / "o.csv").write_text("old")
    return tmp_path / "o.csv"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def write(path):
    with whole_file(path, inputs=[]) as file:
        file.write("new")


def refuse(*paths, code=errno.EACCES):
    raise OSError(code, os.strerror(code), os.fspath(paths[0]))


@pytest.mark.parametrize("wanted", [0o600, 0o640, 0o664, 0o444])
def test_a_replaced_file_and_its_draft_have_its_mode(output, wanted):
    output.chmod(wanted)
    with whole_file(output, inputs=[]) as file:
        assert [mode(path) for path in output.parent.iterdir()] == [wanted, wanted]
        file.write("new")
    assert (output.read_text(), mode(output)) == ("new", wanted)


def test_a_new_file_follows_the_umask(tmp_path):
    write(tmp_path / "o.csv")
    assert mode(tmp_path / "o.csv") == 0o644


def test_a_checkpoint_keeps_its_mode_and_its_link(output):
    output.chmod(0o600)
    link = output.with_name("best.npz")
    link.symlink_to(output)
    checkpoint.save(link, {"step": 1}, model=[np.zeros(2)])
    assert (checkpoint.load_header(output)["step"], mode(link)) == (1, 0o600)


@as_root
def test_the_owner_and_group_are_kept(output):
    os.chown(output, 1234, 5678)
    write(output)
    assert (output.stat().st_uid, output.stat().st_gid) == (1234, 5678)


@as_root
def test_the_rights_of_a_group_do_not_pass_to_another(output, monkeypatch):
    os.chown(output, -1, 5678)
    output.chmod(0o660)
    monkeypatch.setattr(os, "chown", refuse)
    write(output)
    assert mode(output) == 0o600


def test_an_access_list_is_kept(output):
    entries = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]  # one more reader
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(output, "system.posix_acl_access", acl)
    except (OSError, AttributeError):
        pytest.skip("this drive has no access lists")
    write(output)
    assert os.getxattr(output, "system.posix_acl_access") == acl


@pytest.mark.parametrize("name", ["o.csv", "new/o.csv"])
def test_a_link_is_written_through_and_locked_by_its_target(output, name):
    link, target = output.with_name("link.csv"), output.parent / name
    link.symlink_to(name)
    with claimed(target, inputs=[]), pytest.raises(ValueError, match="another process"):
        claimed(link, inputs=[]).__enter__()
    write(link)
    assert (link.is_symlink(), target.read_text()) == (True, "new")


def test_a_link_to_a_pipe_or_to_itself_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, target, cause in (("a", "pipe", "a device or a pipe"), ("b", "b", "circle")):
        (tmp_path / name).symlink_to(target)
        with pytest.raises(ValueError, match=cause):
            write(tmp_path / name)
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("is_begun", [False, True])
def test_a_journal_is_as_private_as_its_output(output, is_begun):
    if is_begun:
        with Journal(output, JOB, range(2)) as journal:
            journal.add(0, 7, "row")
    output.chmod(0o400)
    with Journal(output, JOB, range(2)) as journal:
        assert mode(journal.path) == 0o600
        journal.add(1, 7, "row")
    journal.mark_finished()
    assert mode(output.with_name("o.csv.journal")) == 0o600


@pytest.mark.parametrize("code", [errno.EACCES, errno.EBUSY])
def test_an_output_that_is_open_elsewhere_is_named_with_the_cause(output, monkeypatch, code):
    monkeypatch.setattr(Path, "replace", lambda *paths: refuse(*paths, code=code))
    with pytest.raises(OSError, match="open in another program, such as Excel") as raised:
        write(output)
    assert raised.value.filename == str(output)
    assert ".part" not in str(raised.value)
    assert (list(output.parent.iterdir()), output.read_text()) == ([output], "old")


def test_a_folder_that_is_closed_to_writing_is_reported_by_the_output(output, monkeypatch):
    monkeypatch.setattr(Path, "open", refuse)
    with pytest.raises(PermissionError) as raised:
        claimed(output, inputs=[]).__enter__()
    assert raised.value.filename == str(output)


def test_locks_and_drafts_are_not_copied(tmp_path):
    (tmp_path / "run").mkdir()
    for name in (".lock", ".best.npz.12.part", "best.npz"):
        (tmp_path / "run" / name).touch()
    copy_files(tmp_path / "run", tmp_path / "copy")
    assert os.listdir(tmp_path / "copy") == ["best.npz"]
