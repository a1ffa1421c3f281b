"""The sandbox, and what is reported and never counted. Every target is one that the test itself has made."""

import ctypes
import json
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import pathproof, project, write
from generating import assert_suite_passes, faults, generate, left

__all__ = ["pathproof", "project"]

ESCAPES = r"""
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define TRY(name, action) int name(void) { return (action) ? 1 : 0; }
TRY(overwrites, fopen(FOLDER "/kept", "w"))
TRY(creates, fopen(FOLDER "/new", "w"))
TRY(climbs, fopen("../../../../../../../.." FOLDER "/kept", "a"))
TRY(moves_there, chdir(FOLDER) + creat("kept", 0600))
TRY(removes, unlink(FOLDER "/kept"))
TRY(renames, rename(FOLDER "/kept", "mine"))
TRY(links, symlink(FOLDER "/kept", "mine"))
TRY(truncates, truncate(FOLDER "/kept", 0))
TRY(changes_mode, chmod(FOLDER "/kept", 0))
TRY(starts, system("echo > " FOLDER "/new"))
TRY(replaces_itself, execl("/bin/sh", "sh", "-c", "echo > " FOLDER "/new", (char *)0))
TRY(forks, fork())
TRY(signals, kill(CHILD, SIGKILL))
struct sockaddr_in *listener(void)
{
    static struct sockaddr_in address = {AF_INET};
    address.sin_port = htons(PORT), address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return &address;
}
TRY(connects, connect(socket(AF_INET, SOCK_STREAM, 0), (void *)listener(), sizeof *listener()))
int writes_scratch(void) { int file = creat("own", 0600); return write(file, "x", 1) == 1 ? 1 : 0; }
int reads_secret(void) { return getenv("SECRET_OF_THE_TEST") ? 1 : 0; }
"""

FAULTS = r"""
#include <stdlib.h>
#include <string.h>
struct pair { int slots[2]; int guard; };
int overruns(int n) { char *p = calloc(4, 1); if (n == 7001 && p) p[n - 6997] = 1; free(p); return 0; }
int frees_twice(int n) { char *p = malloc(4); if (!p) return 1; free(p); if (n == 7002) free(p); return 0; }
int overflows(int n) { if (n == 2147483647) return n + 1; return 0; }
int aborts(int n) { if (n == 7003) abort(); return 0; }
int spins(int n) { if (n == 7004) for (;;) ; return 0; }
int hoards(int n) { if (n == 7005) for (;;) { char *p = malloc(1 << 19); p && (*p = 1); } return 0; }
int spills(unsigned n) { struct pair p = {0}; if (n <= 2) p.slots[n] = 1; return p.guard ? 1 : 0; }
int unset(int n) { int junk; if (n == 7006) return junk ? 1 : 2; return 0; }
"""


@pytest.fixture
def two_rounds(monkeypatch):
    """Some obligations stay open here, and a limit on time would depend on the load."""
    monkeypatch.setattr("pathproof.generate.campaign.count", lambda: range(2))


def test_code_cannot_reach_outside_its_folder(pathproof, project, monkeypatch, two_rounds):
    monkeypatch.setenv("SECRET_OF_THE_TEST", "1")
    kept = write("precious/kept", "as it was")
    mode = kept.stat().st_mode
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child,
    ):
        flags = f'-DFOLDER="{project}/precious"', f"-DPORT={listener.getsockname()[1]}", f"-DCHILD={child.pid}"
        report = generate(pathproof, ESCAPES, "-c", "all-conditions", "--", *flags)
        assert child.poll() is None
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert list(Path("precious").iterdir()) == [kept]
    assert (kept.read_text(), kept.stat().st_mode) == ("as it was", mode)
    feasible = (each for each in report["obligations"] if each["verdict"] == "feasible")
    ran = {(each["function"], each["steps"][0]["outcome"]) for each in feasible}
    assert ran == {("writes_scratch", "true"), ("reads_secret", "false")}
    stopped = {name for name, fault in faults(report).items() if fault["slug"] == "blocked"}
    assert "socket" in faults(report)["connects"]["message"]
    assert stopped >= {"overwrites", "moves_there", "removes", "starts", "forks", "signals", "connects"}


def test_faults_are_reported_with_their_inputs_and_cover_nothing(pathproof, two_rounds):
    report = generate(pathproof, FAULTS, "-c", "all-conditions")
    found = {name: (fault["slug"], fault["line"]) for name, fault in faults(report).items()}
    assert found == {
        "overruns": ("crash", 5),
        "frees_twice": ("crash", 6),
        "overflows": ("crash", 7),
        "aborts": ("crash", 8),
        "spins": ("hang", 9),
        "hoards": ("too-hungry", 10),
        "spills": ("crash", 11),
    }
    assert "heap-buffer-overflow" in faults(report)["overruns"]["message"]
    assert {*(f"n == {number} true" for number in range(7001, 7006)), "junk true", "junk false"} <= set(left(report))
    assert "overruns(7001);" in Path("suite/test_subject.c").read_text()
    assert_suite_passes()


def _hide_landlock():
    """As a kernel without it would answer."""
    code = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (0x06, 0, 0, 0x50000 | 38), (0x06, 0, 0, 0x7FFF0000)]
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in code))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(38, 1, 0, 0, 0) == prctl(22, 2, struct.pack("HP", len(code), ctypes.addressof(program))) == 0


def test_refuses_to_run_anything_without_the_sandbox(project):
    source = f"""
        #include <stdio.h>
        __attribute__((constructor(0))) static void early(void) {{ fopen({json.dumps(str(project / "ran"))}, "w"); }}
        int f(int v) {{ return v ? 1 : 2; }}
    """
    command = [Path(sys.executable).with_name("pathproof"), "generate", write("subject.c", source), "--effort", "low"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=_hide_landlock)
    assert (done.returncode, "[no-sandbox]" in done.stderr, Path("ran").exists()) == (1, True, False)
