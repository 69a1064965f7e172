import os
import subprocess
import sys

from gitmem import programs

# The command holds the write end of a pipe, so its end of file says that the command is over.
KILLED_AT_ONCE = """
import functools, os, signal, subprocess, sys
from gitmem import programs, system
subprocess.Popen = functools.partial(subprocess.Popen, pass_fds=[int(sys.argv[1])])
system.ended_with_us = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
programs.run("touch started", ".", os.environ, 60)
"""


def test_a_command_does_not_start_before_its_watchdog(tmp_path):
    reader, writer = os.pipe()
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_ONCE, str(writer)], pass_fds=[writer])
    os.close(writer)
    os.read(reader, 1)
    os.close(reader)
    assert killed.returncode == -9 and not (tmp_path / "started").exists()


def test_a_long_input_arrives_whole_and_need_not_be_read(tmp_path):
    given = "é\n" * 500_000
    for command, output in (("wc -c # it's bytes", "1500000"), ("echo 'no'", "no")):
        ran = programs.run(command, tmp_path, os.environ, 60, stdin=given)
        assert (ran.exit_code, ran.output.strip(), ran.errors) == (0, output, "")
