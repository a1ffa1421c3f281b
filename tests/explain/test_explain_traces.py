"""No path that a real run took may be called infeasible, however it is abridged. PATHPROOF_PATHS sets how many."""

import os
import random
import re
import subprocess
from itertools import pairwise
from typing import NamedTuple

from command_line import write

from pathproof import analyze

# One statement or condition on each line, so that a pattern can add the tracing.
PROGRAM = """\
static int total;
static int clamp(int n) {
    if (n < 0) {
        return 0;
    }
    if (n > 2 && total < 9) {
        total = total + 1;
        return 2;
    }
    return n;
}
static int down(int n) {
    if (n <= 0) {
        return clamp(total - 3);
    }
    n = down(n - 2);
    if (n == 0) {
        total = 0;
    }
    return n;
}
int run(int a, int b) {
    int (*step)(int) = clamp;
    int flag = 0;
    if (a > b) {
        step = down;
        flag = 1;
    }
    while (a > 0) {
        b = step(a);
        a = a - 2;
    }
    b = clamp(b);
    if (flag || b > 1) {
        b = down(b);
    }
    return b;
}
"""
TRACING = r"""
#include <stdio.h>
static int calls, depth, stack[99];
static int enter(void) { return stack[depth++] = ++calls; }
static void leave(int *unused) { depth--; }
static int note(int line, const char *outcome) {
    printf("%d %s", line, outcome);
    for (int i = 0; i < depth; i++) printf(" %d", stack[i]);
    return puts("");
}
static int decide(int line, int value) { note(line, value ? "true" : "false"); return value; }
int run(int, int);
int main(void) { for (int a = -1; a < 6; a++) for (int b = -2; b < 5; b += 2) run(a, b); }
#line 1
"""


class Event(NamedTuple):
    line: int
    outcome: str
    stack: tuple[str, ...]


def trace():
    traced = re.sub(r"(?m)^(\w.*\{)$", r"\1 __attribute__((cleanup(leave))) int call = enter();", PROGRAM)
    traced = re.sub(r"(if|while) \((.*)\) \{", r"\1 (decide(__LINE__, \2)) {", traced)
    traced = re.sub(r"(?m)^( +)(.*;)$", r'\1note(__LINE__, "-"); \2', traced)
    subprocess.run(["cc", "-w", write("traced.c", TRACING + traced), "-o", "traced"], check=True)
    lines = subprocess.run(["./traced"], capture_output=True, text=True, check=True).stdout.splitlines()
    return [Event(int(line), outcome, tuple(stack)) for line, outcome, *stack in map(str.split, lines)]


def function_of(event):
    return sum(line.endswith("{") and line[0] != " " for line in PROGRAM.split("\n")[: event.line])


def links(events, first, last):
    """Those that truly describe the way between two events."""
    one, other = events[first], events[last]
    bare = [""] * (function_of(one) != function_of(other))
    if one.stack == other.stack:
        decided = any(each.outcome != "-" and each.stack == one.stack for each in events[first + 1 : last])
        return ["", *["next"] * (not decided)]
    if one.stack[-1] in other.stack:
        return ["calls", *bare]
    return ["returns", *bare] if other.stack[-1] in one.stack else ["..."]


def test_what_ran_is_never_infeasible():
    events, chance = trace(), random.Random(1)
    project = analyze(write("p.c", PROGRAM), jobs=1)
    refuted = 0
    for _ in range(int(os.environ.get("PATHPROOF_PATHS", 15))):
        start = chance.randrange(len(events) - 10)
        chosen = sorted(chance.sample(range(start, start + 10), chance.randint(2, 6)))
        joints = ["", *(chance.choice(links(events, *pair)) for pair in pairwise(chosen))]
        outcomes = [chance.choice([f":{events[at].outcome}"] * 3 + [""]).removesuffix(":-") for at in chosen]
        words = zip(joints, chosen, outcomes, strict=True)
        path = " ".join(f"{joint} p.c:{events[at].line}{outcome}" for joint, at, outcome in words)
        assert project.check_path(path).verdict == "unknown", path
        if not refuted and ":false" in path:
            refuted += project.check_path(path.replace(":false", ":true")).verdict == "infeasible"
    assert refuted, "the check would pass with a prover that proves nothing"
