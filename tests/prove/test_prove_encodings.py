"""Folding, bounds, sampling and both of Z3's encodings must agree on what each operator gives."""

import random

import numpy as np
import pytest
import z3

from pathproof.facts.arithmetic import COMPARISONS, fold, limits
from pathproof.facts.ir import Scalar
from pathproof.prove.bitvectors import BitVectors
from pathproof.prove.circuit import Circuit, Cone
from pathproof.prove.integers import Integers
from pathproof.prove.lanes import evaluate, word
from pathproof.prove.terms import Terms

TYPES = [Scalar("int", bits, signed) for bits in (8, 32, 64) for signed in (False, True)]
OPERATORS = ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "~", "neg", "convert", *COMPARISONS]


def edge_value(chance, type):
    low, high = limits(type)
    return chance.choice([low, high, 0, 1, 2, 7, max(low, -1), max(low, -7), chance.randint(low, high)])


@pytest.mark.parametrize("op", OPERATORS)
def test_the_true_result_is_always_possible_and_no_other_where_it_is_defined(op):
    chance = random.Random(op)
    for _ in range(40):
        type, terms, circuit = chance.choice(TYPES), Terms(), Circuit()
        numbers = [edge_value(chance, type) for _ in range(1 if op in ("~", "neg", "convert") else 2)]
        operands = [
            terms.any(type),
            *(chance.choice([terms.any(type), terms.const(each, type)]) for each in numbers[1:]),
        ]
        result, wraps = chance.choice(TYPES) if op == "convert" else type, chance.random() < 0.3
        term, expected = terms.apply(op, operands, result, wraps), fold(op, numbers, result, wraps)
        given = circuit.all(
            *(circuit.test(each, number, number) for each, number in zip(operands, numbers, strict=True))
        )
        wanted = 5 if expected is None else expected
        equal = circuit.test(term, wanted, wanted)
        questions = [circuit.all(given, equal), circuit.all(given, -equal)]
        is_certain = expected is not None and not (op == "<<" and term.may_be_undefined)
        for encoding in (BitVectors(), Integers()):
            answers = []
            for question in questions:
                solver = z3.Solver()
                solver.from_string("".join(encoding.write(Cone(circuit, [question]), {})))
                answers.append(question != -1 and solver.check(z3.Bool(f"g{question}")) == z3.sat)
            assert answers[0], (type, numbers, encoding)
            if is_certain and not encoding.is_opaque(term):
                assert not answers[1], (type, numbers, encoding)
        if is_certain and term.operands:
            value_of = dict(zip(operands, numbers, strict=True))
            assert evaluate(term, [np.full(8, word(value_of[each])) for each in term.operands])[0] == word(expected)
