"""Seeded random programs. Each literal is both Datalog text and a Python function, which a naive evaluator runs."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random

VALUES = {"number": [-1, 0, 1, 2], "symbol": ["", "a", "é'"]}
COMPARISONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}
LAYERS = 4


@dataclass
class Term:
    text: str
    value: Callable[[dict], int | str]


@dataclass
class Literal:
    text: str
    solutions: Callable[[dict, dict], Iterable[dict]]


def written(value):
    return f'"{value}"' if isinstance(value, str) else str(value)


def solve(body, rows, binding):
    bindings = [binding]
    for literal in body:
        bindings = [extended for binding in bindings for extended in literal.solutions(binding, rows)]
    return bindings


class RandomProgram:
    """Layer 0 is input. Rules read their own layer and lower ones, and negate or aggregate only lower ones."""

    def __init__(self, seed, plain_aggregates=False):
        self.plain_aggregates = plain_aggregates
        self.random = random = Random(seed)
        self.variable_count = 0
        self.layers = [[f"r{layer}{index}" for index in range(3)] for layer in range(LAYERS)]
        self.kinds = {
            name: random.choices(list(VALUES), [3, 1], k=random.choice([0, 1, 1, 2, 2, 2, 3]))
            for layer in self.layers
            for name in layer
        }
        self.inputs = [*self.layers[0], random.choice(self.layers[1])]
        self.rules = [[self.rule(layer) for _ in range(random.randint(4, 8))] for layer in range(1, LAYERS)]

    @property
    def text(self):
        lines = [f".input {', '.join(self.inputs)}", f".output {', '.join(self.kinds)}"]
        for name, kinds in self.kinds.items():
            lines.append(f".decl {name}({', '.join(f'c{index}: {kind}' for index, kind in enumerate(kinds))})")
        return "\n".join(lines + [text for rules in self.rules for text, *_ in rules]) + "\n"

    def random_rows(self, name):
        size = self.random.choice([0, 3, 6, 9, 12, 12])
        return {tuple(self.random.choice(VALUES[kind]) for kind in self.kinds[name]) for _ in range(size)}

    def evaluate(self, given):
        rows = {name: set(given.get(name, ())) for name in self.kinds}
        for rules in self.rules:
            size = None
            while size != (size := sum(map(len, rows.values()))):
                for _, name, head, body in rules:
                    rows[name] |= {tuple(term.value(binding) for term in head) for binding in solve(body, rows, {})}
        return rows

    def rule(self, layer):
        bound = {}
        body = self.body(bound, layer, readable=layer + 1, depth=0)
        name = self.random.choice(self.layers[layer])
        head = [self.term(kind, bound) for kind in self.kinds[name]]
        return f"{name}({', '.join(term.text for term in head)}) :- {self.shuffled(body)}.", name, head, body

    def shuffled(self, body):
        return ", ".join(literal.text for literal in self.random.sample(body, len(body)))

    def body(self, bound, layer, readable, depth):
        body = [self.atom(bound, readable, depth) for _ in range(self.random.choice([1, 1, 2, 2, 3]))]
        for _ in range(self.random.choice([0, 0, 1, 1, 2])):
            choice = self.random.random()
            if choice < 0.25:
                body.append(self.negation(bound, layer))
            elif choice < 0.5:
                body.append(self.comparison(bound))
            elif choice < 0.65:
                body.append(self.assignment(bound))
            elif choice < 0.75:
                body.append(self.atom(bound, readable, depth))
            elif depth < 2:
                body.append(self.aggregate(bound, layer, depth))
        return body

    def fresh(self, kind, bound):
        self.variable_count += 1
        bound[f"V{self.variable_count}"] = kind
        return f"V{self.variable_count}"

    def term(self, kind, bound):
        names = [name for name in bound if bound[name] == kind]
        choice = self.random.random()
        if not names or choice < 0.1:
            value = self.random.choice(VALUES[kind])
            return Term(written(value), lambda _: value)
        if choice < 0.85 or kind == "symbol":
            name = self.random.choice(names)
            return Term(name, operator.itemgetter(name))
        left, right = self.term(kind, bound), self.term(kind, bound)
        return Term(
            f"max(-2, (min({left.text} - {right.text}, 3)))",
            lambda binding: max(-2, min(left.value(binding) - right.value(binding), 3)),
        )

    def relation(self, readable):
        return self.random.choice(self.layers[self.random.choice([0, readable - 1, self.random.randrange(readable)])])

    def atom(self, bound, readable, depth):
        name = self.relation(readable)
        arguments = []
        for kind in self.kinds[name]:
            choice = self.random.random()
            # What '_' counts for in an aggregate depends on the shape of the body; exact tests cover that.
            if choice < 0.1 and not depth:
                arguments.append("_")
            elif choice < 0.6 or (choice < 0.9 and kind not in bound.values()):
                arguments.append(self.fresh(kind, bound))
            else:
                arguments.append(self.term(kind, bound))
        return matching(name, arguments)

    def plain_atom(self, bound, readable):
        name, unused, arguments = self.relation(readable), dict(bound), []
        for kind in self.kinds[name]:
            if (names := [each for each in unused if unused[each] == kind]) and self.random.random() < 0.5:
                del unused[shared := self.random.choice(names)]
                arguments.append(Term(shared, operator.itemgetter(shared)))
            else:
                arguments.append(self.fresh(kind, bound))
        return matching(name, arguments)

    def negation(self, bound, layer):
        name = self.relation(layer)
        atom = matching(name, ["_" if self.random.random() < 0.2 else self.term(k, bound) for k in self.kinds[name]])
        return Literal(f"!{atom.text}", lambda binding, rows: [] if list(atom.solutions(binding, rows)) else [binding])

    def comparison(self, bound):
        kind = self.random.choice([*bound.values(), "number"])
        sign, left, right = self.random.choice(list(COMPARISONS)), self.term(kind, bound), self.term(kind, bound)
        return Literal(
            f"{left.text} {sign} {right.text}",
            lambda binding, _: [binding] if COMPARISONS[sign](left.value(binding), right.value(binding)) else [],
        )

    def assignment(self, bound):
        kind = self.random.choice(list(VALUES))
        term = self.term(kind, bound)
        name = self.fresh(kind, bound)
        return Literal(f"{name} = {term.text}", lambda binding, _: [{**binding, name: term.value(binding)}])

    def aggregate(self, bound, layer, depth):
        inner = dict(bound)
        body = [self.plain_atom(inner, layer)] if self.plain_aggregates else self.body(inner, layer, layer, depth + 1)
        targets = [name for name in inner if name not in bound and inner[name] == "number"]
        function = self.random.choice(["count", "sum", "min", "max"]) if targets else "count"
        target = "" if function == "count" else self.random.choice(targets)
        result = self.fresh("number", bound)

        def solutions(binding, rows):
            values = [solution.get(target) for solution in solve(body, rows, binding)]
            if values or function in ("count", "sum"):
                total = {"count": len, "sum": sum, "min": min, "max": max}[function](values)
                yield {**binding, result: total}

        return Literal(f"{result} = {function} {target} : {{ {self.shuffled(body)} }}", solutions)


def matching(name, arguments):
    """An atom. Each argument is a term to compare with, or the name of a variable to bind."""

    def solutions(binding, rows):
        for row in rows[name]:
            extended = dict(binding)
            for argument, value in zip(arguments, row, strict=True):
                if isinstance(argument, str):
                    extended[argument] = value
                elif argument.value(extended) != value:
                    break
            else:
                yield extended

    return Literal(f"{name}({', '.join(getattr(argument, 'text', argument) for argument in arguments)})", solutions)
