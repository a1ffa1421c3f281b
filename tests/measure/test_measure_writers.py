"""Who last wrote a value, where something other than a plain store has a hand in it."""

import subprocess
from pathlib import Path

from probing import Seen, build, run, to

from pathproof.routes import Demand

HEADERS = "".join(f"#include <{name}.h>\n" for name in ("setjmp", "stdio", "stdlib", "string", "unistd"))
SINK = "static volatile long sink;\n"


def pairs(store, text, link=()):
    build(store, HEADERS + SINK + text, link=link)
    done = run()
    assert (done.returncode, done.stderr) == (0, "")
    return Seen(store)


def test_the_library_ends_a_definition_even_if_it_writes_the_same_value(store):
    seen = pairs(
        store,
        """
        static int order(const void *a, const void *b) { return 0; }
        int main(void) {
            char text[8];
            int number, list[2] = {0};
            text[0] = 0;   /* @cleared */
            text[4] = 0;   /* @spared */
            memset(text, 0, 4);
            sink = text[0] + text[4];  /* @after_memset */
            text[1] = 'b'; /* @copied_over */
            strcpy(text, "ab");
            sink = text[1];  /* @after_strcpy */
            text[0] = 'a'; /* @before_the_end */
            strcat(text, "c");
            sink = text[0];  /* @after_strcat */
            number = 5;    /* @scanned_over */
            sscanf("5", "%d", &number);
            sink = number;   /* @after_sscanf */
            list[1] = 0;   /* @sorted */
            qsort(list, 2, sizeof *list, order);
            sink = list[1];  /* @after_qsort */
            number = 6;    /* @only_read */
            fwrite(&number, 1, 1, stdout);
            sink = number;   /* @after_fwrite */
        }""",
    )
    assert seen.pairs() == {"spared>after_memset", "before_the_end>after_strcat", "only_read>after_fwrite"}


def test_code_without_probes_ends_a_definition(store):
    Path("other.c").write_text("extern int global; void same(int *p) { *p = 1; } void change(void) { global = 2; }")
    subprocess.run(["gcc", "-c", "other.c"], check=True)
    seen = pairs(
        store,
        """
        int global; void same(int *), change(void);
        static void test(void) {
            if (global == 2) sink = 0;  /* @test */
        }
        int main(void) {
            int local;
            local = 1;   /* @handed_out */
            same(&local);
            sink = local;  /* @after_same */
            for (int round = 0; round < 2; round++) {
                global = 1;  /* @global */
                if (round) change();
                test();
            }
        }""",
        link=["other.o"],
    )
    assert seen.pairs() == {"global>test"}
    assert seen.outcomes() == {"test true", "test false"}
    at = {(name, point.kind.value, point.outcome): number for name, number, point in seen.marked}
    pair = to(at["global", "action", None]), to(at["test", "load", None], Demand.READS)
    outcomes = [at["test", "outcome", each] for each in ("true", "false")]
    covered = [bool(seen.tests(*pair, to(each, Demand.SAME_ACTIVATION, avoids=outcomes))) for each in outcomes]
    assert covered == [False, True]


def test_memory_that_is_used_again_has_no_writer(store):
    seen = pairs(
        store,
        """
        struct both { long first, second, third, fourth; };
        static struct both copy;
        static __attribute__((noinline)) void frame(int writes) {
            struct both local;
            if (writes)
                local.third = 0;  /* @stack */
            else
                copy = local;     /* @next_frame */
        }
        int main(void) {
            struct both *p = malloc(sizeof *p);
            p->third = 0;  /* @heap */
            free(p);
            p = malloc(sizeof *p);
            copy = *p;     /* @next_block */
            frame(1), frame(0);
        }""",
    )
    assert seen.pairs() == set()


def test_a_load_reads_every_definition_of_its_bits(store):
    seen = pairs(
        store,
        """
        struct flags { unsigned a : 1, b : 1; short rest; };
        static union { long long whole; char bytes[8]; } mixed;
        static char big[3 << 20];
        int main(void) {
            struct flags flags, copy;
            flags.a = 1;     /* @a */
            flags.b = 1;     /* @b */
            sink = flags.a;  /* @only_a */
            copy = flags;    /* @whole_record */
            for (int round = 0; round < 2; round++) {
                mixed.whole = 0;                 /* @wide */
                if (round)
                    mixed.bytes[7] = 0;          /* @narrow */
                sink = mixed.whole;              /* @punned */
            }
            struct huge { char bytes[2 << 20]; };
            *(struct huge *)(big + 1) = *(struct huge *)calloc(1, 2 << 20);  /* @huge */
            sink = big[2 << 20];        /* @last_byte */
            sink = big[(2 << 20) + 1];  /* @past_the_end */
        }""",
    )
    wanted = {"a>only_a", "a>whole_record", "b>whole_record", "wide>punned", "narrow>punned", "huge>last_byte"}
    assert seen.pairs() == wanted


def test_recursion_and_longjmp_keep_activations_apart(store):
    seen = pairs(
        store,
        """
        static int depth;
        static jmp_buf back;
        static void descend(int again) {
            if (again)
                depth = 1;     /* @outer */
            else
                sink = depth;  /* @inner */
            if (again) descend(0);
            longjmp(back, 1);
        }
        int main(void) {
            volatile int state;
            state = 0;         /* @before_setjmp */
            if (!setjmp(back)) {
                state = 0;     /* @after_setjmp */
                descend(1);
                sink = state;  /* @never */
            }
            sink = state;      /* @after_longjmp */
        }""",
    )
    assert seen.pairs(Demand.SAME_ACTIVATION) == {"after_setjmp>after_longjmp"}
    assert seen.pairs(Demand.OTHER_ACTIVATION) == {"outer>inner"}


def test_libraries_that_hide_their_symbols_share_one_shadow(store):
    build(store, "void set(int *p) {\n*p = 1; /* @library */\n}", "part", ("gcc", "-fPIC"), link=None)
    Path("part.map").write_text("{ global: set; local: *; };")
    subprocess.run(["gcc", "-shared", "part.o", "-Wl,--version-script=part.map", "-o", "libpart.so"], check=True)
    text = "void set(int *);\nint main(void) { int x; set(&x);\nsink = x; /* @program */\n}"
    assert pairs(store, text, link=["./libpart.so"]).pairs() == {"library>program"}
