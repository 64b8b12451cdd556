import pytest

from copista.clients.formats.errors import BadFile
from copista.clients.workflows.outputs import DIGESTS, Edited, OutputFolder


def test_a_later_run_knows_an_output_and_may_replace_it(tmp_path):
    OutputFolder(tmp_path).write("1.txt", b"one", "first", 0.5)
    assert OutputFolder(tmp_path).present("1.txt").confidence == 0.5
    OutputFolder(tmp_path).write("1.txt", b"two", "second")
    assert OutputFolder(tmp_path).present("1.txt").recipe == "second"
    assert {path.name for path in tmp_path.iterdir()} == {"1.txt", DIGESTS}


def test_an_edited_output_and_a_strangers_file_are_kept(tmp_path):
    outputs = OutputFolder(tmp_path)
    outputs.write("1.txt", b"one", "first")
    for name, error in [("1.txt", Edited), ("2.txt", BadFile)]:
        (tmp_path / name).write_bytes(b"mine")
        with pytest.raises(error, match=name):
            outputs.write(name, b"two", "second")
        assert (tmp_path / name).read_bytes() == b"mine"


def test_an_interruption_between_entry_and_file_leaves_the_old_output_ours(tmp_path):
    outputs = OutputFolder(tmp_path)
    outputs.write("1.txt", b"one", "first")
    outputs.write("1.txt", b"two", "second")
    (tmp_path / "1.txt").write_bytes(b"one")
    assert OutputFolder(tmp_path).present("1.txt").recipe == "first"


def test_a_row_that_was_cut_short_spoils_no_other(tmp_path):
    (tmp_path / DIGESTS).write_bytes(b'{"name":"1.t')
    OutputFolder(tmp_path).write("1.txt", b"one", "first")
    assert OutputFolder(tmp_path).present("1.txt").recipe == "first"
