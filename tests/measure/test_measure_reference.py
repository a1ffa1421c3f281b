"""The probes must find exactly the routes that the reference finds, in random programs."""

import os
import random
import subprocess
from itertools import product
from pathlib import Path

import pytest
from probing import action_at, to
from reference import Execution
from soundness_programs import random_program
from toolchain import compiler

from pathproof.facts import ir
from pathproof.facts.c.unit import read_unit
from pathproof.facts.compilation import Compilation
from pathproof.facts.compiler import preprocess
from pathproof.facts.program import Kind, Program
from pathproof.measure.compile import compile_with_probes
from pathproof.measure.evidence import Witness
from pathproof.measure.recordings import Recordings
from pathproof.measure.store import Probes
from pathproof.measure.table import plans_of, write_table
from pathproof.routes import Demand

SEEDS = range(int(os.environ.get("PATHPROOF_SEEDS", "8")))
COMPILERS = ("gcc -O0", "gcc -O2", "clang -O1", "gcc -O0 -m32")
SAME, OTHER, READS = Demand.SAME_ACTIVATION, Demand.OTHER_ACTIVATION, Demand.READS


class Shapes:
    """Every route that the default criteria could ask for, and many that no execution can run."""

    def __init__(self, program):
        self.program = program
        self.loads, self.stores, self.calls, self.returns, self.outcomes = {}, {}, {}, {}, {}
        for body in program.bodies:
            for number, node in enumerate(body.function.nodes):
                self.loads |= {load: body.load(number, at) for at, load in enumerate(node.loads) if load.span}
                match action := node.action:
                    case ir.Store() if action.span:
                        self.stores[action] = body.action(number)
                    case ir.Call():
                        self.calls[action] = body.action(number)
                    case ir.Return() if action.carried in self.loads:
                        self.returns[action.carried] = body
                    case ir.Branch():
                        points = [body.outcome(number, at) for at in range(len(action.outcomes))]
                        self.outcomes |= dict.fromkeys(action.reads, points)

    def endings(self, value):
        outcomes = self.outcomes.get(value, ())
        return [(), *((to(each, SAME, avoids=outcomes),) for each in outcomes)]

    def may_meet(self, store, load):
        roots = store.place.root, load.place.root
        return roots[0] is roots[1] or not all(isinstance(each, ir.Symbol) for each in roots)

    def uses_of(self, store):
        for load, point in self.loads.items():
            is_alike = load.place.view.type == store.place.view.type
            if self.may_meet(store, load) and is_alike:
                yield from ((to(point, READS, SAME), *ending) for ending in self.endings(load.result))

    def tails(self, load):
        yield from self.endings(load.result)
        for (call, at), (store, stored_at) in product(self.calls.items(), self.stores.items()):
            if isinstance(store.value, ir.Parameter) and call.carried.get(store.value.index) is load:
                way = to(at, SAME, avoids=[at]), to(stored_at, Demand.ENTERS)
                yield from ((*way, *use) for use in self.uses_of(store))
            if load in self.returns and store.value is call.result and store.target.isidentifier():
                way = to(at + 1, Demand.RETURNS), to(stored_at, SAME, avoids=[stored_at])
                yield from ((*way, *use) for use in self.uses_of(store))
        for call, at in self.calls.items():
            if load in self.returns and call.result in self.outcomes:
                yield from ((to(at + 1, Demand.RETURNS), *ending) for ending in self.endings(call.result))

    def default_routes(self):
        for number, point in self.program.points.items():
            if point.span and not (point.kind is Kind.ACTION and isinstance(action_at(point), ir.Return)):
                yield (to(number),)
        for load, read_at in self.loads.items():
            tails = list(self.tails(load))
            for store, stored_at in self.stores.items():
                if self.may_meet(store, load):
                    for activation, tail in product((SAME, OTHER), tails):
                        yield (to(stored_at), to(read_at, READS, activation), *tail)


def random_routes(program, execution, chance):
    """Each follows the trace, with demands that the trace may or may not meet."""
    shown = {number for number, point in program.points.items() if point.span}
    trace = sorted(
        (each for point in shown for each in execution.events[point]), key=lambda each: (each.time, each.point)
    )
    for _ in range(1000):
        at = chance.randrange(len(trace))
        route = [to(trace[at].point)]
        for _ in range(chance.randint(1, 3)):
            at = min(at + chance.choice((1, 2, 3, 5, 8, 20)), len(trace) - 1)
            kind = program.points[trace[at].point].kind
            fitting = [SAME, SAME, OTHER, Demand.KEEPS, Demand.NO_DECISION, Demand.ENTERS]
            fitting += {Kind.LOAD: [READS] * 4, Kind.RESULT: [Demand.RETURNS] * 4}.get(kind, [])
            fitting += [Demand.SAME_OBJECT] * 3 * (kind in (Kind.ACTION, Kind.RESULT) and bool(trace[at].pointer))
            nearby = [each.point for each in trace[max(at - 30, 0) : at + 30]]
            avoids = chance.sample(nearby, min(len(nearby), chance.choice((0, 0, 1, 3))))
            route.append(to(trace[at].point, *chance.sample(fitting, chance.choice((0, 1, 1, 2))), avoids=avoids))
        named = {point for each in route for point in (each.point, *each.gap.avoids)}
        if has_one_order(program, named) and not keeps_the_dead(program, route):
            yield tuple(route)


def keeps_the_dead(program, route):
    """Once a function returns, anything may write where its locals were. The reference never does."""
    stores = [action_at(program.points[each.point]) for each in route]
    is_local = any(
        getattr(each.place.root, "storage", None) is not ir.Storage.STATIC
        for each in stores
        if isinstance(each, ir.Store)
    )
    demands = [each.gap.demands for each in route[1:]]
    return is_local and any(Demand.KEEPS in each for each in demands) and not all(SAME in each for each in demands)


def has_one_order(program, numbers):
    """C leaves open the order of the operands in one statement, and the IR picks just one."""
    points = [program.points[each] for each in numbers]
    nodes = [each.body.function.nodes[each.node] for each in points]
    lines = [span and span.line for span in (each.span for each in points)]
    is_operand = [
        point.kind in (Kind.NODE, Kind.LOAD) or not (isinstance(node.action, ir.Call | ir.Store) or point.outcome)
        for point, node in zip(points, nodes, strict=True)
    ]
    return all(lines.count(line) == 1 for line, operand in zip(lines, is_operand, strict=True) if operand)


def describe(program, route):
    points = ((program.points[each.point], each.gap) for each in route)
    return [(at.kind.value, at.span and at.span[1:], at.outcome, *gap.demands, *gap.avoids) for at, gap in points]


@pytest.mark.parametrize("probes", [Probes.PAIRS, Probes.ROUTES], ids=lambda each: each.name)
@pytest.mark.parametrize("seed", SEEDS)
def test_probes_find_what_the_reference_finds(store, seed, probes):
    subject, command = random_program(seed, inputs=3, plain=True), compiler(COMPILERS[seed % len(COMPILERS)])
    Path("random.c").write_text(subject.text)
    compilation = Compilation(Path("random.c").absolute(), Path.cwd(), (*command, *subject.flags))
    program = Program([read_unit(compilation, preprocess(compilation), 0)])
    executions = [Execution(program, each) for each in subject.inputs]
    plans = plans_of(program, [compilation], store)
    if probes is Probes.PAIRS:
        routes = list(Shapes(program).default_routes())
    else:
        routes = list(random_routes(program, executions[0], random.Random(seed)))
        write_table(program, routes, [], plans, store)
    compile_with_probes(compilation, Path("random.o"), store, probes)
    subprocess.run([*command, "random.o", "-o", "random"], check=True)
    for data, execution in zip(subject.inputs, executions, strict=True):
        done = subprocess.run("./random", input=data, capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (execution.status, execution.stdout, b"")

    witness, recorded = Witness(program, plans), Recordings(store).tests
    wrong, run = [], 0
    for route in routes:
        evidence, expected = witness.evidence(route), any(each.runs(route) for each in executions)
        assert evidence.needs <= probes
        run += expected
        if any(mark in recorded for mark in evidence.marks) != expected:
            wrong.append(("missed" if expected else "invented", describe(program, route)))
    assert not wrong, "\n".join(map(str, wrong[:5]))
    assert 0 < run < len(routes)
