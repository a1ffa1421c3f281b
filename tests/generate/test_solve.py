"""The solver alone, with no mutation. A native replay judges each of its inputs."""

import math
import random
import textwrap

import pytest

from pathproof.analysis import Analysis
from pathproof.facts.compilation import find_compilations
from pathproof.generate.campaign import Limits
from pathproof.generate.generation import Request, generate
from pathproof.generate.inputs import Input
from pathproof.generate.order import Distances, Order, dead_points
from pathproof.generate.solve import solve
from pathproof.generate.solve.search import Search
from pathproof.generate.stored import Shelf
from pathproof.measure.store import Store
from pathproof.model import Verdict
from pathproof.options import Options
from pathproof.report.phrases import describe


@pytest.fixture
def analyse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(source, **options):
        (tmp_path / "unit.c").write_text(textwrap.dedent(source))
        entries = ("main",) if " main(" in source else ()
        return Analysis(find_compilations([tmp_path / "unit.c"], None, []), Options(entries=entries, **options))

    return run


def unknown(result):
    return [each for each in result.obligations if each.verdict is Verdict.UNKNOWN]


@pytest.fixture
def left_by_solver(analyse, tmp_path, monkeypatch):
    """What is still unknown after the solver's inputs have run natively."""

    def run(source, deadline=math.inf, **options):
        analysis = analyse(source, **options)
        wanted = unknown(analysis.result)
        assert wanted
        found = list(solve(analysis, wanted, deadline=deadline))
        # Stored inputs are always replayed, and an interrupted search adds none.
        monkeypatch.setattr(Shelf, "inputs", lambda self: [(0, each) for each in found])
        request = Request(wanted, Limits(math.inf, is_interrupted=lambda: True), 0, tmp_path / "suite")
        result, _ = generate(analysis, request, Store(tmp_path / "store"), lambda *_: None)
        return [describe(each, "unit.c") for each in unknown(result)]

    return run


def test_nothing_but_the_solver_finds_inputs_here(left_by_solver):
    assert len(left_by_solver("int f(int a) { return a ? 1 : 0; }", deadline=0, criteria=("all-conditions",))) == 2


def test_formatted_text_and_searches(left_by_solver):
    source = r"""
        #include <stdio.h>
        #include <string.h>
        int label(const char *text) {
            char own[32];
            snprintf(own, sizeof own, "%s-%03x%%%.1f", "id", 171, 2.5);
            return strcmp(text, own) ? 0 : 1;
        }
        int assigns(const char *text) { return strpbrk(text, "=:") && strnlen(text, 9) == 7 ? 1 : 0; }
    """
    assert left_by_solver(source, criteria=("all-conditions",)) == []


def test_arguments_of_every_kind(left_by_solver):
    source = """
        #include <stdlib.h>
        #include <string.h>
        struct rule { int key; unsigned mode : 3; struct rule *next; };
        int chain(const struct rule *r) {
            if (!r || !r->next || r->next->key != (r->key ^ 0x51f15e)) return 0;
            if (r->next->next == r) return 1;
            return r->mode == 5 ? 2 : 3;
        }
        int checksum(const unsigned char *bytes, unsigned short sum) {
            unsigned short own = bytes[0] * 251 + bytes[1] * 17;
            return own == sum && sum == 31337 ? 1 : 0;
        }
        int keyword(const char *text) { return strncmp(text, "teardown", 8) ? 0 : atoi(text + 8) == 7301 ? 1 : 2; }
        int stored(unsigned at) {
            int slots[8] = {0};
            slots[at % 8] = 9;
            return slots[5] == 9 ? 1 : slots[3] == 9 ? 2 : 0;
        }
        int errors;
        int aliased(int *counter) { errors = 0; *counter = 1; return errors ? 1 : 0; }
        int sensor(void);
        int poll(int (*ready)(int)) { return ready(1) == 4242 && sensor() == -90210 ? 1 : 0; }
        int second_fails(void) {
            void *one = malloc(4), *other = malloc(4);
            int status = one && !other ? 1 : 0;
            free(one), free(other);
            return status;
        }
    """
    assert left_by_solver(source, criteria=("all-conditions",)) == []


def test_floats(left_by_solver):
    source = """
        #include <stdlib.h>
        int window(double x) { return x > 1234.5 && x < 1234.75 ? 1 : x != x ? 2 : 0; }
        int doubled(float y) { return y + y == 99.5f ? 1 : 0; }
        int truncated(float y) { return y > 0 && y < 1e6f && (int)y == 4711 ? 1 : 0; }
        int written(const char *text) { return atof(text) == 2.71875 ? 1 : 0; }
    """
    assert left_by_solver(source, criteria=("all-conditions",)) == []


def test_arguments_standard_input_and_a_file(left_by_solver):
    source = """
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        int main(int argc, char **argv) {
            char line[32];
            int first, second;
            FILE *file;
            if (argc != 4 || strcmp(argv[1], "--baud") || atoi(argv[2]) != 921600) return 1;
            if (scanf("%d,%d", &first, &second) != 2 || first != 77123 || second != -first) return 2;
            if (!(file = fopen(argv[3], "r")) || !fgets(line, sizeof line, file)) return 3;
            return strcmp(line, "HELO\\n") ? 4 : 0;
        }
    """
    assert left_by_solver(source, criteria=("all-conditions",)) == []


def test_associations_need_the_path_that_keeps_their_definition(left_by_solver):
    source = """
        static int mode;
        void set(int wanted) { if (wanted == 6021) mode = 3; }
        int get(void) { return mode; }
        int pick(int a, int b) {
            int x = 1;
            if (a != 1000003) x = 2;
            if (b != a * 7) x = 3;
            return x;
        }
        int element(unsigned at) {
            int slots[16] = {0};
            slots[11] = 5;
            return slots[at % 16];
        }
    """
    assert left_by_solver(source, criteria=("all-uses", "all-du-paths", "int-all-uses")) == []


def random_function(chance, name):
    """Its condition is true of some arguments, since it was made from them."""
    types = {"signed char": 8, "unsigned char": 8, "short": 16, "unsigned short": 16}
    chosen = [chance.choice(list(types)) for _ in "ab"]

    def expression(depth):
        if not depth:
            return chance.choice(["a", "b", str(chance.randrange(1, 99))])
        left, right, op = expression(depth - 1), expression(depth - 1), chance.choice("+-^&|/%<>")
        right = str(chance.randrange(2, 9)) if op in "/%" else right
        return f"({chance.choice(list(types))})({left} {op} {right})"

    arguments = ", ".join(str(chance.randrange(1 << types[each])) for each in chosen)
    return f"""
        static int mix_{name}({chosen[0]} a, {chosen[1]} b) {{ return {expression(3)} + 3 * a - b; }}
        int {name}(int a, int b) {{ return mix_{name}(a, b) == mix_{name}({arguments}) ? 1 : 0; }}
    """


@pytest.mark.parametrize("seed", range(2))
def test_its_arithmetic_is_the_compilers(left_by_solver, seed):
    chance = random.Random(seed)
    source = "".join(random_function(chance, f"f{at}") for at in range(12))
    assert left_by_solver(source, criteria=("all-conditions",), effort="low") == []


PREFIX = """
    #include <stdio.h>
    int main(void) {
        int count = 0;
        while (getchar() == 'a') count++;
        if (count < 700) return 0;
        return getchar() == '#' ? 1 : 2;
    }
"""


def test_a_seed_leads_past_a_long_loop_and_a_failed_search_proves_nothing(analyse):
    analysis = analyse(PREFIX, criteria=("all-conditions",))
    wanted = [each for each in unknown(analysis.result) if "#" in each.start.text and each.start.outcome == "true"]
    assert not list(Search(analysis, wanted).inputs(math.inf, most_turns=10))
    assert wanted[0].verdict is Verdict.UNKNOWN
    (found,) = solve(analysis, wanted, deadline=math.inf, seeds=[Input(argv=(), stdin=b"a" * 700 + b"bb")])
    assert found.stdin == b"a" * 700 + b"b#"


def test_a_seed_fixes_the_inputs_and_the_deadline_ends_them(analyse):
    analysis = analyse("int f(int a, int b) { return (a > 90 ? 1 : 0) + (b == 3 * a + 1 ? 2 : 0); }")
    one, other = (list(solve(analysis, unknown(analysis.result), deadline=math.inf, seed=5)) for _ in range(2))
    assert len(one) > 1 and one == other
    assert not list(solve(analysis, unknown(analysis.result), deadline=0))


def test_distances_count_predicates_and_pass_no_dead_point_or_killer(analyse):
    source = """
        int f(int a, int b, int c) {
            int x = 0;
            if (x) return 1;
            if (a) { if (b) { if (c) x = 1; } } else { x = 2; x += 3; x += 4; x += 5; x += 6; x += 7; x += 8; }
            return x;
        }
    """
    analysis = analyse(source)
    ends = {
        (each.start.text, each.steps[-1].line): analysis.routes[each.id][0]
        for each in analysis.result.obligations
        if each.criterion == "all-uses"
    }
    start, end = ends["x = 0", 6]
    dead = dead_points(analysis)
    assert [analysis.steps.step(each, "branch")[5:7] for each in dead] == [("x", "true")]

    def distance(order, killers=frozenset(), dead=dead):
        return Distances(analysis.knowledge, dead, order).to(end.point, killers, True).get(start.point)

    assert distance(Order.PREDICATES) == 2
    assert distance(Order.PREDICATES, end.gap.implies_no) == 3
    assert distance(Order.PREDICATES, dead={each + 1 for each in dead}) is None
    assert distance(Order.SHORTEST) > 3
