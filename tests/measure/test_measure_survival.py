"""No way of ending, and no number of processes or threads, loses what was recorded."""

import shutil
import signal
import subprocess

from probing import Seen, build, run, to

from pathproof.facts.program import Kind

ENDINGS = """
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static int value;
static void end(int way) {
    switch (value) {  /* @way */
    case 0: _exit(0);
    case 1: abort();
    case 2: kill(getpid(), SIGKILL);
    case 3: *(volatile int *)0 = 1;
    case 4: execlp("true", "true", (char *)0);
    }
}
int main(int count, char **words) {
    int way = atoi(words[1]);
    if (count > 2 && fork()) return wait(0) < 0;
    for (int file = 3; file < 64; file++) close(file);
    if (chdir("/")) return 1;
    if (way == 0)
        value = 0;  /* @zero */
    else if (way == 1)
        value = 1;  /* @one */
    else if (way == 2)
        value = 2;  /* @two */
    else if (way == 3)
        value = 3;  /* @three */
    else
        value = 4;  /* @four */
    end(way);
}
"""
NAMES = ("zero", "one", "two", "three", "four")


def test_every_ending_keeps_its_data_and_runs_add_up(store):
    build(store, ENDINGS)
    statuses = [0, -signal.SIGABRT, -signal.SIGKILL, -signal.SIGSEGV, 0]
    for way, status in enumerate(statuses):
        assert run("./subject", str(way)).returncode == status
        seen = Seen(store)
        assert seen.outcomes() == {f"way case {each}" for each in range(way + 1)}
        assert seen.pairs() == {f"{name}>way" for name in NAMES[: way + 1]}


def test_parallel_forking_tests_lose_nothing(store):
    build(store, ENDINGS)
    running = [subprocess.Popen(["./subject", str(way % 5), "fork"]) for way in range(20)]
    assert [each.wait() for each in running] == [0] * 20
    assert Seen(store).pairs() == {f"{name}>way" for name in NAMES}


def test_threads_that_share_eight_bytes_keep_their_own_writers(store):
    workers = "".join(
        f"""static void *work{n}(void *_) {{ for (int i = 0; i < 4096; i++) {{
            cells[i].bytes[{n}] = 0;  /* @write{n} */
            sink[{n}] = cells[i].bytes[{n}];  /* @read{n} */
        }} return 0; }}\n"""
        for n in range(4)
    )
    text = f"""#include <pthread.h>
        static volatile union {{ long long whole; char bytes[8]; }} cells[4096]; static volatile char sink[4];
        {workers}
        int main(void) {{
            pthread_t threads[4];
            void *(*work[])(void *) = {{work0, work1, work2, work3}};
            for (int round = 0; round < 20; round++) {{
                for (int i = 0; i < 4096; i++)
                    cells[i].whole = 0;  /* @whole */
                for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, work[i], 0);
                for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
            }}
        }}"""
    build(store, text, link=["-pthread"])
    assert run().returncode == 0
    assert Seen(store).pairs() == {f"write{n}>read{n}" for n in range(4)}


def test_more_pairs_than_the_first_file_holds(store):
    stores = "".join(f"case {n}: value = 1; break; /* @w{n} */\n" for n in range(70))
    loads = "".join(f"sink = value; /* @r{n} */\n" for n in range(70))
    loop = f"for (int i = 0; i < 70; i++) {{ switch (i) {{\n{stores}}}\n{loads}}}"
    text = f"volatile int value, sink; int main(void) {{ {loop} }}"
    build(store, text, command=("gcc",))
    assert run().returncode == 0
    assert len(Seen(store).pairs()) == 70 * 70


def test_any_name_names_a_test(store):
    build(store, "int main(int count, char **_) {\nreturn count > 1 ? 0 : 0; /* @only */\n}")
    names = {"plain", "a/b c%20", "..", "né"}
    for name in [*names, "x" * 300, "x" * 301]:
        assert run(PATHPROOF_TEST=name).stderr == ""
    seen = Seen(store)
    taken, untaken = sorted(
        (seen.tests(to(at)) for _, at, each in seen.marked if each.kind is Kind.OUTCOME), reverse=True
    )
    assert (len(taken), taken & names, untaken) == (6, names, set())


def test_a_store_that_cannot_be_written_costs_one_warning(store):
    build(store, ENDINGS)
    shutil.rmtree(store.runs, ignore_errors=True)
    store.runs.write_text("in the way")
    done = run("./subject", "0")
    assert (done.returncode, done.stderr.count("\n"), done.stderr.count("[not-recorded]")) == (0, 1, 1)
