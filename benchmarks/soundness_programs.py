"""Seeded random C programs that read standard input, always end, and have no undefined behaviour.

They use few variables and few constants, so that many conditions depend on each other and the prover has work to do.
Each statement has a line of its own and each variable an initialiser, so a program stays valid as lines are removed.
"""

import random
from dataclasses import dataclass, field, replace

_TYPES = ("int", "int", "int", "unsigned", "signed char", "unsigned char", "short", "unsigned short", "long", "_Bool")
_CONSTANTS = ("0", "0", "0", "1", "1", "2", "3", "4", "5", "-1", "7", "8", "127", "128", "255", "256", "-128", "65535")
_LARGE_CONSTANTS = ("2147483647", "(-2147483647 - 1)", "4294967295u", "2147483648u", "1u", "0u", "4294967296LL")
_FLOATS = ("0.0", "-0.0", "1.0", "1", "-1.0", "0.5f", "0.1", "0.1f", "2.0", "1e30f", "1e-30f", "1e300", "16777217")
_COMPARISONS = ("==", "==", "!=", "<", "<=", ">", ">=")
_INPUT_BYTES = (0, 0, 0, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 126, 127, 128, 129, 254, 255)
_PREAMBLE = """\
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct rec { int a; int b; short c; unsigned flag : 1; int small : 3; unsigned char d; };
union mix { int whole; unsigned char bytes[4]; short halves[2]; };
static struct rec record = {1, 2, 3, 0, -1, 4};
static union mix mixed = {0};
static int table[4] = {0, 1, 2, 3};
static int *shared = &table[1];
static struct rec *heap = &record;
static int fuel = 12;
static jmp_buf escape;"""


@dataclass(frozen=True)
class Program:
    text: str
    flags: tuple[str, ...]
    inputs: tuple[bytes, ...]


@dataclass(frozen=True)
class _Scope:
    variables: list[str] = field(default_factory=list)
    ints: list[str] = field(default_factory=list)  # Those of the variables that an int pointer may point at.
    pointers: list[str] = field(default_factory=list)
    records: list[str] = field(default_factory=list)  # Each ends with . or ->
    counters: list[str] = field(default_factory=list)
    floats: list[str] = field(default_factory=list)
    depth: int = 0
    in_loop: bool = False


def random_program(seed: int, inputs: int = 30, plain: bool = False) -> Program:
    """A `plain` one leaves out longjmp, floats, callbacks, and operands whose order matters."""
    chance = random.Random(seed)
    generator = _Generator(chance, plain)
    text = generator.program()
    data = tuple(bytes(chance.choices(_INPUT_BYTES, k=chance.randrange(4, 30))) for _ in range(inputs))
    return Program(text, ("-fwrapv",) if generator.wraps else (), data)


class _Generator:
    def __init__(self, chance: random.Random, plain: bool) -> None:
        self._chance, self._plain = chance, plain
        self.wraps = chance.random() < 0.4
        self._jumps = not plain and chance.random() < 0.15
        self._sorts = not plain and chance.random() < 0.2
        self._has_floats = not plain and chance.random() < 0.25
        self._memory = chance.choice((0.0, 0.15, 0.3, 0.5))  # How often an lvalue is more than a name.
        self._constants = ["0", "1", "2", *chance.sample(_CONSTANTS, 3)]
        self._constants += chance.sample(_LARGE_CONSTANTS, chance.randrange(2))
        self._lines = [_PREAMBLE]
        self._functions: list[str] = []
        self._names = 0

    def _pick(self, *choices: str) -> str:
        return self._chance.choice(choices)

    def _maybe(self, probability: float) -> bool:
        return self._chance.random() < probability

    def _name(self, prefix: str) -> str:
        self._names += 1
        return f"{prefix}{self._names}"

    def _say(self, scope: _Scope, line: str) -> None:
        self._lines.append("  " * scope.depth + line)

    def program(self) -> str:
        scope = _Scope(pointers=["shared"], records=["record.", "heap->"])
        for _ in range(self._chance.randint(1, 2)):
            scope = self._declare(scope, self._pick("static ", "static ", ""), self._pick(*self._constants))
        if self._has_floats:
            scope = self._declare_float(scope, "static ", self._pick(*_FLOATS))
        if self._sorts:
            self._lines.append("static int order(const void *x, const void *y) {")
            self._lines += [
                f"  {scope.variables[0]} = 1;",
                "  return (*(int *)x > *(int *)y) - (*(int *)x < *(int *)y);",
                "}",
            ]
        for _ in range(self._chance.choice((0, 1, 1, 1, 2))):
            self._function(scope)
        self._lines.append("int main(void) {")
        inner = replace(scope, depth=1)
        if self._jumps:
            self._lines += [
                "  if (setjmp(escape)) {",
                f"    return {self._condition(inner, calls=False)} ? 3 : 4;",
                "  }",
            ]
        self._body(inner, "getchar()")
        return "\n".join(self._lines) + "\n"

    def _declare(self, scope: _Scope, storage: str, value: str) -> _Scope:
        name, type = self._name("v"), self._pick(*_TYPES)
        self._say(scope, f"{storage}{type} {name} = {value};")
        return replace(scope, variables=[*scope.variables, name], ints=scope.ints + [name] * (type == "int"))

    def _declare_float(self, scope: _Scope, storage: str, value: str) -> _Scope:
        name = self._name("x")
        self._say(scope, f"{storage}{self._pick('float', 'double')} {name} = {value};")
        return replace(scope, floats=[*scope.floats, name])

    def _float(self, scope: _Scope, height: int) -> str:
        """Infinities, NaNs and both zeros are common."""
        if height == 0 or self._maybe(0.4):
            whole = f"({self._pick('float', 'double')}){self._pick(*scope.variables)}"
            return self._pick(*scope.floats, scope.floats[-1], self._pick(*_FLOATS), whole)
        left, right = f"(double){self._float(scope, height - 1)}", self._float(scope, height - 1)
        forms = [f"({left} {op} {right})" for op in "+-*//"]
        return self._pick(*forms, f"({left} * {left})", f"(- {left})", f"(float){left}", f"__builtin_fabs({left})")

    def _function(self, scope: _Scope) -> None:
        name, first, second, pointer = (self._name(prefix) for prefix in "faap")
        self._lines.append(
            f"{self._pick('static ', 'static ', '')}int {name}(int {first}, int {second}, int *{pointer}) {{"
        )
        inner = replace(scope, variables=[*scope.variables, first, second, first], ints=[*scope.ints, second], depth=1)
        inner = replace(inner, pointers=[*scope.pointers, pointer, pointer])
        if self._maybe(0.25):
            self._functions.append(name)
            self._say(inner, f"if (fuel-- <= 0) return {self._pick(*self._constants)}; /* keep */")
        if self._maybe(0.2):
            inner = self._declare(inner, "static ", self._pick(*self._constants))
        self._body(inner, "")
        self._functions += [name] * (name not in self._functions)

    def _body(self, scope: _Scope, source: str) -> None:
        for _ in range(self._chance.randint(1, 2) + bool(source)):
            scope = self._declare(scope, "", source or self._right_side(scope))
        if self._has_floats:
            scope = self._declare_float(scope, "", self._float(scope, 2))
        if self._maybe(self._memory):
            name = self._name("r")
            self._say(scope, f"struct rec {name} = {self._pick('record', '{0}', f'{{.b = {self._value(scope, 2)}}}')};")
            scope = replace(scope, records=[*scope.records, f"{name}."])
        if self._maybe(2 * self._memory):
            name = self._name("p")
            self._say(scope, f"int *{name} = {self._address(scope)};")
            scope = replace(scope, pointers=[*scope.pointers, name])
        if source and self._maybe(0.7):
            self._say(scope, f"{self._lvalue(scope)} = {source};")
        for _ in range(self._chance.randint(1, 3)):
            self._statement(scope)
        for name in self._functions if source else ():
            arguments = f"{self._pick(*scope.variables[-2:])}, {self._value(scope, 0)}, {self._address(scope)}"
            self._say(scope, f"{self._pick(*scope.variables)} = {name}({arguments});")
        if source:
            self._statement(scope)
            self._say(scope, f"putchar({self._value(scope, 1)});")
        self._say(scope, f"return {self._value(scope, 1)}; /* keep */")
        self._lines.append("}")

    def _address(self, scope: _Scope) -> str:
        record = self._pick(*scope.records)
        places = [f"&table[{self._index(scope, 3)}]", f"&{record}{self._pick('a', 'b')}", "&mixed.whole"]
        return self._pick(*places, *scope.pointers, *(f"&{name}" for name in scope.ints * 2))

    def _index(self, scope: _Scope, mask: int) -> str:
        return (
            f"{self._pick(*scope.variables, *scope.counters)} & {mask}"
            if self._maybe(0.5)
            else str(self._chance.randint(0, mask))
        )

    def _lvalue(self, scope: _Scope) -> str:
        if not self._maybe(self._memory):
            return self._pick(*scope.variables[-3:] * 2, *scope.variables)
        pointer, record = self._pick(*scope.pointers), self._pick(*scope.records)
        member = record + self._pick("a", "a", "b", "c", "d", "flag", "small")
        punned = self._pick(
            "mixed.whole", f"mixed.bytes[{self._index(scope, 3)}]", f"mixed.halves[{self._index(scope, 1)}]"
        )
        byte = f"((unsigned char *){pointer})[{self._index(scope, 3)}]"
        element = f"table[{self._index(scope, 3)}]"
        return self._pick(f"(*{pointer})", f"(*{pointer})", member, member, element, self._pick(punned, byte))

    def _value(self, scope: _Scope, height: int) -> str:
        """It has no effects."""
        if height == 0 or self._maybe(0.55):
            if self._maybe(0.25):
                return self._pick(*self._constants)
            return self._pick(*scope.counters) if scope.counters and self._maybe(0.3) else self._lvalue(scope)
        left, right = self._value(scope, height - 1), self._value(scope, height - 1)
        cast = "" if self.wraps else self._pick("(short)", "(unsigned)", "(signed char)", "(unsigned char)")
        forms = [
            f"({cast}{left} {self._pick('+', '+', '-', '*')} {cast}{right})",
            f"({cast}{left} {self._pick('+', '-')} 1)",
            f"({left} {self._pick('&', '&', '|', '^')} {right})",
            f"({left} {self._pick('/', '%')} {self._pick('2', '3', '-2', '4u', f'(({right} & 3) + 1)')})",
            f"({self._pick(f'(unsigned){left} <<', f'{left} >>')} {self._pick('1', '4', '31', f'({right} & 7)')})",
            f"(({self._pick(*_TYPES)}){left})",
            f"({self._pick('!', '~', f'-{cast} ')}{left})",
            f"({left} {self._pick(*_COMPARISONS)} {right})",
            f"({self._condition(scope, calls=False, height=0)} ? {left} : {right})",
        ]
        return self._pick(*forms, *[f"((float){left} * 0.5f > {right})"] * (not self._plain))

    def _call(self, scope: _Scope) -> str:
        if not self._functions:
            return "getchar()"
        callee = self._pick(*self._functions)
        if self._maybe(0.1):
            callee = f"({self._pick(*scope.variables)} ? {callee} : {self._pick(*self._functions)})"
        first = "getchar()" if self._maybe(0.1) else self._value(scope, 1)
        return f"{callee}({first}, {self._value(scope, 0)}, {self._address(scope)})"

    def _right_side(self, scope: _Scope) -> str:
        if self._maybe(0.25):
            interferes = not self._plain and self._maybe(0.2)
            return f"{self._value(scope, 0)} ^ {self._call(scope)}" if interferes else self._call(scope)
        return (
            "getchar()"
            if self._maybe(0.1)
            else self._pick(*self._constants)
            if self._maybe(0.3)
            else self._value(scope, 2)
        )

    def _condition(self, scope: _Scope, calls: bool = True, height: int = 2) -> str:
        if height and self._maybe(0.25):
            left, right = (self._condition(scope, calls, height - 1) for _ in range(2))
            return f"{self._pick('', '', '!')}({left} {self._pick('&&', '||')} {right})"
        if calls and self._maybe(0.12):
            effect = self._pick(self._call(scope), f"({self._pick(*scope.variables)} = {self._call(scope)})")
            return f"{effect} {self._pick(*_COMPARISONS)} {self._pick(*self._constants)}"
        if scope.floats and self._maybe(0.6):
            tested = self._pick(*scope.floats, self._float(scope, 1))
            return self._pick(f"!{tested}", *(f"{tested} {op} {self._float(scope, 0)}" for op in _COMPARISONS))
        if self._maybe(self._memory / 5):
            return f"{self._pick(*scope.pointers)} {self._pick('==', '!=')} {self._address(scope)}"
        left = self._value(scope, height // 2) if self._maybe(0.3) else self._lvalue(scope)
        if self._maybe(0.2):
            return self._pick("", "!") + left
        right = self._pick(*self._constants) if self._maybe(0.7) else self._value(scope, 0)
        return f"{left} {self._pick(*_COMPARISONS)} {right}"

    def _block(self, scope: _Scope, opening: str, closing: str = "}") -> None:
        self._say(scope, opening)
        inner = replace(scope, depth=scope.depth + 1)
        if self._maybe(0.15) and not opening.startswith(("case", "default")):
            inner = self._declare(inner, "", self._right_side(inner))
        for _ in range(self._chance.randint(1, 2)):
            self._statement(inner)
        if closing:
            self._say(scope, closing)

    def _statement(self, scope: _Scope) -> None:
        roll = self._chance.random() * (1 if scope.depth < 3 else 0.5) * (1.4 if scope.depth == 1 else 1)
        if roll < 0.5:
            self._say(scope, self._simple_statement(scope))
        elif 0.75 < roll < 0.81:
            self._switch(scope)
        elif 0.81 < roll < 0.84:
            label = self._name("skip")
            self._say(scope, f"if ({self._condition(scope)}) goto {label};")
            self._statement(scope)
            self._say(scope, f"{label}:;")
        elif 0.84 < roll < 1.03 and len(scope.counters) < 2:
            self._loop(scope)
        elif self._maybe(0.4):
            self._block(scope, f"if ({self._condition(scope)}) {{", "")
            self._block(scope, "} else {")
        else:
            self._block(scope, f"if ({self._condition(scope)}) {{")

    def _switch(self, scope: _Scope) -> None:
        self._say(scope, f"switch ({self._value(scope, 1)}) {{")
        for label in self._chance.sample(
            ("case 0", "case 1", "case 2", "case 4 ... 7", "case -1", "case 255", "default"), 3
        ):
            self._block(scope, f"{label}:;", self._pick("  break;", "  break;", ""))
        self._say(scope, "}")

    def _loop(self, scope: _Scope) -> None:
        counter = self._name("i")
        bound = self._pick("1", "2", "3", "4", f"({self._pick(*scope.variables)} & 3)")
        inner = replace(scope, counters=[*scope.counters, counter], in_loop=True)
        also = f" && {self._condition(inner)}" if self._maybe(0.3) else ""
        if self._maybe(0.6):
            self._block(inner, f"for (int {counter} = 0; {counter} < {bound}{also}; {counter}++) {{")
        elif self._maybe(0.5):
            self._block(inner, f"{{ int {counter} = {bound}; while ({counter}-- > 0{also}) {{", "} }")
        else:
            self._block(inner, f"{{ int {counter} = 0; do {{", f"}} while (++{counter} < {bound}{also}); }}")

    def _simple_statement(self, scope: _Scope) -> str:
        if scope.depth > 1 and self._maybe(0.18):
            leaves = ["break;", "continue;"] * 2 * scope.in_loop + ["longjmp(escape, 1);"] * 2 * self._jumps
            return self._pick(*[f"return {self._value(scope, 1)};"] * 3, "exit(2);", *leaves)
        if scope.floats and self._maybe(0.4):
            return f"{self._pick(*scope.floats)} = {self._float(scope, 2)};"
        if self._maybe(self._memory / 2):
            target, source = (
                f"*{each[:-2]}" if each[-1] == ">" else each[:-1] for each in self._chance.sample(scope.records, 2)
            )
            return self._pick(
                f"{target} = {source};",
                f"memset({self._pick(*scope.pointers)}, {self._pick('0', '1')}, {self._pick('1', 'sizeof(int)')});",
                f"memmove({self._pick(*scope.pointers)}, {self._address(scope)}, sizeof(int));",
                f"shared = {self._pick('table', '&table[2]', '&record.a', '&heap->b', '&mixed.whole')};",
                f"{self._pick(*scope.pointers[1:])} = {self._address(scope)};"
                if scope.pointers[1:]
                else "heap = &record;",
                "if (!(heap = calloc(1, sizeof *heap))) exit(1);",
                *["qsort(table, 4, sizeof *table, order);"] * self._sorts,
            )
        if self._maybe(0.12):
            return f"{self._call(scope)};"
        if self._maybe(0.25):
            target, operator = self._lvalue(scope), self._pick("&", "|", "^", "+", "-")
            if operator in "+-" and not self.wraps:
                return f"if ({target} > -100 && {target} < 100) {target}{operator * 2};"
            return f"{target} {operator}= {self._value(scope, 1)};"
        # A call could change what a pointer or an index on the left means.
        right = self._right_side(scope)
        is_ordered = not any(f"{name}(" in right or f"{name})(" in right for name in self._functions)
        return f"{self._lvalue(scope) if is_ordered else self._pick(*scope.variables)} = {right};"
