import contextlib
import json
import shutil
import tarfile
from pathlib import Path

import pytest

from seedstation.cli.main import main


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).parent / "0.1.0.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def answers(unpacked):
    """What 0.1.0 itself printed for its files."""
    return json.loads((unpacked / "answers.json").read_text(encoding="utf-8"))


@pytest.fixture
def old_files(unpacked, tmp_path):
    """Works in a copy of 0.1.0's files, at a new station."""
    copy = shutil.copytree(unpacked, tmp_path / "laboratory")
    with contextlib.chdir(copy):
        yield
    shutil.rmtree(copy)


@pytest.fixture
def run(old_files, capsys):
    """A command's output."""

    def run(*arguments, code=0):
        capsys.readouterr()
        found = main([str(each) for each in arguments])
        output = capsys.readouterr()
        assert found == code, output.err
        return output.out

    return run


@pytest.fixture
def ask(run):
    """A command's JSON lines."""
    return lambda *arguments, code=0: [json.loads(line) for line in run(*arguments, "--json", code=code).splitlines()]
