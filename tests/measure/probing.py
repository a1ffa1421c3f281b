"""Builds marked programs with probes, and reads back what ran. A mark is a comment such as /* @name */."""

import os
import re
import subprocess
from pathlib import Path

from pathproof.facts import ir
from pathproof.facts.c.unit import read_unit
from pathproof.facts.compilation import Compilation
from pathproof.facts.compiler import preprocess
from pathproof.facts.program import Kind, Program
from pathproof.measure.compile import compile_with_probes
from pathproof.measure.evidence import Witness
from pathproof.measure.recordings import Recordings
from pathproof.measure.store import Build, Probes
from pathproof.measure.table import plans_of
from pathproof.routes import Demand, Gap, Waypoint


def to(point, *demands, avoids=()):
    return Waypoint("via", point, Gap("", frozenset(demands), frozenset(avoids)))


def action_at(point):
    return point.body.function.nodes[point.node].action


def build(store, text, name="subject", command=("gcc", "-O2"), probes=Probes.PAIRS, link=()):
    """With `link` None, it makes only the object file."""
    source, output = Path(f"{name}.c").absolute(), Path(f"{name}.o")
    source.write_text(text)
    compilation = Compilation(source, Path.cwd(), command)
    compile_with_probes(compilation, output, store, probes)
    store.add(Build(compilation, probes), output)
    if link is not None:
        subprocess.run([*command, output, *link, "-o", name], check=True)


def run(*command, **variables):
    return subprocess.run(command or "./subject", capture_output=True, text=True, env=os.environ | variables)


class Seen:
    def __init__(self, store):
        compilations = store.compilations()
        self.program = Program([read_unit(each, preprocess(each), number) for number, each in enumerate(compilations)])
        self.witness = Witness(self.program, plans_of(self.program, compilations, store))
        self.recorded = Recordings(store).tests
        self.marked = []
        for number, point in self.program.points.items():
            line = Path(point.span.file).read_text().splitlines()[point.span.line - 1] if point.span else ""
            self.marked += [(name, number, point) for name in re.findall(r"@(\w+)", line)]

    def tests(self, *route):
        return {test for mark in self.witness.evidence(route).marks for test in self.recorded.get(mark, ())}

    def outcomes(self):
        found = ((name, point.outcome, number) for name, number, point in self.marked if point.kind is Kind.OUTCOME)
        return {f"{name} {outcome}" for name, outcome, number in found if self.tests(to(number))}

    def pairs(self, *demands):
        """From each marked line that stores to each that loads."""
        stores = [
            each for each in self.marked if each[2].kind is Kind.ACTION and isinstance(action_at(each[2]), ir.Store)
        ]
        return {
            f"{writer}>{reader}"
            for writer, store, _ in stores
            for reader, load, point in self.marked
            if point.kind is Kind.LOAD and self.tests(to(store), to(load, Demand.READS, *demands))
        }
