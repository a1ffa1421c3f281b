"""Seeded random programs whose variables are all plain scalars, so that what each store kills is beyond doubt."""

import random

GLOBALS = ("g", "h")


def scalar_program(seed):
    return _Generator(random.Random(seed)).program()


def random_decision(chance, conditions):
    """An expression of `&&`, `||` and `!` over the conditions, in order."""
    if len(conditions) == 1:
        return conditions[0]
    cut = chance.randrange(1, len(conditions))
    left, right = random_decision(chance, conditions[:cut]), random_decision(chance, conditions[cut:])
    return f"{chance.choice(['', '', '!'])}({left} {chance.choice(['&&', '||'])} {right})"


class _Generator:
    def __init__(self, chance):
        self.chance = chance
        self.names = [f"f{number}" for number in range(chance.randint(1, 3))]
        self.recurses = chance.random() < 0.3

    def program(self):
        lines = [f"static int {', '.join(GLOBALS)};", *(f"static int {name}(int a, int b);" for name in self.names)]
        for number, name in enumerate([*self.names, "main"]):
            self.callees = self.names if self.recurses else self.names[:number]
            self.variables = ["x", "y", *GLOBALS, *("ab" if name != "main" else "")]
            self.labels, self.decisions_left = [], self.chance.randint(2, 5)
            body = [line for _ in range(self.chance.randint(2, 4)) for line in self.statement([])]
            for label in self.labels:
                places = [at for at, line in enumerate(body) if line.endswith(";") and not line.startswith("}")]
                body.insert(self.chance.choice(places), f"{label}:")
            lines.append("int main(void) {" if name == "main" else f"static int {name}(int a, int b) {{")
            lines += ["int x = 0, y;", *body, f"return {self.value()};", "}"]
        return "\n".join(lines) + "\n"

    def variable(self):
        return self.chance.choice(self.variables)

    def value(self):
        return self.chance.choice(["1", self.variable(), self.variable(), f"{self.variable()} + {self.variable()}"])

    def call(self):
        return f"{self.chance.choice(self.callees)}({self.value()}, {self.value()})" if self.callees else self.value()

    def decision(self):
        self.decisions_left -= 1
        count = self.chance.choice([1, 1, 1, 2, 2, 3, 5])
        forms = (self.variable, self.variable, lambda: f"{self.variable()} < {self.variable()}", self.call)
        conditions = [self.chance.choice(forms)() for _ in range(count)]
        return random_decision(self.chance, [self.variable() if each == "1" else each for each in conditions])

    def block(self, jumps):
        lines = [line for _ in range(self.chance.randint(1, 2)) for line in self.statement(jumps)]
        if self.chance.random() < 0.15:
            lines.append(self.chance.choice([f"return {self.value()};", *jumps]))
        return lines

    def statement(self, jumps):
        kinds = ["assign", "assign", "assign", "call", "store"]
        kinds += ["if", "if", "else", "while", "do", "for", "switch", "choice", "goto"] * (self.decisions_left > 0)
        loop = ["break;", "continue;"]
        match self.chance.choice(kinds):
            case "assign":
                return [f"{self.variable()} = {self.value()};"]
            case "call":
                return [f"{self.call()};"]
            case "store":
                return [f"{self.chance.choice('xy')} = {self.call()};"]
            case "choice":
                return [f"{self.variable()} = {self.decision()} ? {self.value()} : {self.value()};"]
            case "if":
                return [f"if ({self.decision()}) {{", *self.block(jumps), "}"]
            case "else":
                return [f"if ({self.decision()}) {{", *self.block(jumps), "} else {", *self.block(jumps), "}"]
            case "while":
                return [f"while ({self.decision()}) {{", *self.block(loop), "}"]
            case "do":
                test = self.decision()
                return ["do {", *self.block(loop), f"}} while ({test});"]
            case "for":
                return [f"for (x = 0; {self.decision()}; x++) {{", *self.block(loop), "}"]
            case "goto":
                self.labels.append(f"label{len(self.labels)}")
                return [f"if ({self.decision()})", f"{{ goto {self.labels[-1]}; }}"]
        self.decisions_left -= 1
        lines = [f"switch ({self.variable()}) {{"]
        for label in self.chance.sample(["case 0:", "case 1:", "default:"], 2):
            lines += [label, *self.block(jumps), *["break;"] * self.chance.randrange(2)]
        return [*lines, "}"]
