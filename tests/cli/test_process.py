"""The command as a process: signals, pipes and what it leaves behind."""

import os
import signal
import subprocess
import sys
import time

import pytest

from fairaudit import cli
from support.populations import selected

AUDIT = ["--prediction", "decision", "--sensitive", "group"]
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these are POSIX signals and pipes")

# A query that would take hours stands in for a large file.
ENDLESS = """
import pathlib
from fairaudit import cli
from fairaudit.sources import precount

def endless(connection, *_):
    pathlib.Path("counting").touch()
    connection.execute("SELECT sum(hash(i) % 7) FROM range(1000000000000000) AS numbers(i)").fetchall()

precount._group = endless
cli.main()
"""


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def start(tmp_path):
    (tmp_path / "temporary").mkdir()
    selected(a=(2500, 5000), b=(2510, 5000)).to_csv(tmp_path / "d.csv", index=False)
    environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    return lambda *arguments, **pipes: subprocess.Popen(
        [sys.executable, *arguments], cwd=tmp_path, env=environment, **pipes
    )


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_stops_a_count(name, start, tmp_path):
    process = start("-c", ENDLESS, "report", "d.csv", *AUDIT, stderr=subprocess.PIPE)
    wait_for((tmp_path / "counting").exists)
    time.sleep(0.1)
    process.send_signal(getattr(signal, name))
    assert (process.communicate(timeout=30)[1].strip(), process.returncode) == (b"Error: Interrupted.", 130)


def test_a_closed_terminal_leaves_no_copy_of_standard_input(start, tmp_path):
    with start("-m", "fairaudit", "report", "-", *AUDIT, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdin.write(b"group,decision\n" + b"a,1\n" * 400_000)
        process.stdin.flush()
        wait_for(lambda: list((tmp_path / "temporary").iterdir()))
        process.send_signal(signal.SIGHUP)
        assert process.wait(30) == 130
    assert list((tmp_path / "temporary").iterdir()) == []


def test_a_reader_that_leaves_does_not_change_the_gates_status(start):
    reading, writing = os.pipe()
    os.close(reading)
    process = start("-m", "fairaudit", "report", "d.csv", *AUDIT, "--fail-on", "sp", stdout=writing, stderr=writing)
    os.close(writing)
    assert process.wait(60) == 0


def test_a_quoted_glob_stays_one_argument_on_windows(monkeypatch, capsys):
    monkeypatch.setattr("click.core.os", type("Windows", (), {**vars(os), "name": "nt"}))
    monkeypatch.setattr("click.core._expand_args", lambda arguments: pytest.fail("expanded"))
    monkeypatch.setattr(sys, "argv", ["fairaudit", "report", "absent/*.csv", *AUDIT])
    assert cli.run() == 2 and "No file matches 'absent/*.csv'" in capsys.readouterr().err
