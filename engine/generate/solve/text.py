"""The C library's functions on strings. Each gives one term, so that a single query can match a whole word."""

import re
from collections.abc import Sequence

from pathproof.facts.arithmetic import limits, wrap
from pathproof.facts.ir import Scalar
from pathproof.generate.solve.floats import bits_of, bits_type
from pathproof.generate.solve.memory import LARGEST_BLOCK, Memory
from pathproof.generate.solve.path import BYTE, INT, LONG, Number, Stop, Test
from pathproof.generate.solve.sketch import Part, Slot
from pathproof.prove.terms import Term

_LONGEST = 4096
_NUMERALS = {10: rb"[-+]?\d+", 16: rb"[-+]?(?:0[xX])?[\da-fA-F]+", 8: rb"[-+]?[0-7]+"}
_REAL = re.compile(rb"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|nan)", re.IGNORECASE)
_CONVERSION = re.compile(rb"%([-+ #]*[\d*]{0,4}\.?[\d*]{0,4})([hlzjtL]*)(.)")
SPACE = b" \t\n\v\f\r"


class Strings:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._path = memory, memory.path
        self.copies: dict[Term, Slot] = {}  # Terms that are bytes of the input, unless a line ends before them.

    def text(self, address: Number, most: int = _LONGEST) -> list[Number]:
        return self._memory.bytes_from(address, min(most, _LONGEST), is_text=True)

    def plain(self, text: Sequence[Number]) -> bytes:
        """As it is in this run."""
        return bytes(map(self._path.value, text)).partition(b"\0")[0]

    def count(self, number: Number) -> int:
        """A number of bytes. Another run may try a small one."""
        if not 0 <= (count := self._path.pin(number, (0, 64))) <= LARGEST_BLOCK:
            raise Stop
        return count

    def _is_null(self, byte: Number) -> Test:
        return self._path.within(byte, 0, 0)

    def strlen(self, address: Number, most: int = _LONGEST) -> Number:
        text = self.text(address, most)
        return self._path.first([(self._is_null(each), at) for at, each in enumerate(text)], len(text), LONG)

    def strnlen(self, address: Number, most: Number) -> Number:
        return self.strlen(address, self.count(most))

    def _compare(self, left: Sequence[Number], right: Sequence[Number], is_text: bool, folds: bool = False) -> Number:
        path, cases = self._path, []
        for pair in zip(left, right, strict=False):
            one, other = (path.convert(each, INT) for each in pair)
            one, other = (self.tolower(one), self.tolower(other)) if folds else (one, other)
            cases.append((~path.equal(one, other, INT), path.compute("-", one, other, INT)))
            cases += [(self._is_null(other if isinstance(other, int) else one), 0)] * is_text
        # Where one side is not followed far enough, they count as different.
        is_cut = is_text and len(left) != len(right)
        return path.first(cases, (len(left) > len(right)) * 2 - 1 if is_cut else 0, INT)

    def strcmp(self, left: Number, right: Number) -> Number:
        return self._compare(self.text(left), self.text(right), is_text=True)

    def strncmp(self, left: Number, right: Number, most: Number, folds: bool = False) -> Number:
        count = self._path.pin(most)
        return self._compare(self.text(left, count), self.text(right, count), True, folds)

    def strcasecmp(self, left: Number, right: Number) -> Number:
        return self.strncmp(left, right, _LONGEST, folds=True)

    def strncasecmp(self, left: Number, right: Number, most: Number) -> Number:
        return self.strncmp(left, right, most, folds=True)

    def memcmp(self, left: Number, right: Number, size: Number) -> Number:
        count = min(self.count(size), _LONGEST)
        one, other = (self._memory.bytes_from(each, count, is_text=False) for each in (left, right))
        return self._compare(one, other, is_text=False)

    def _search(self, address: Number, content: Sequence[Number], wanted: Number, is_text: bool) -> Number:
        path, start, byte = self._path, self._path.value(address), self._path.convert(wanted, BYTE)
        cases: list[tuple[Test, Number]] = []
        for at, each in enumerate(content):
            cases += [(path.equal(each, byte, BYTE), start + at), (self._is_null(each), 0)][: 1 + is_text]
        return path.first(cases, 0, self._memory.pointer)

    def strchr(self, address: Number, wanted: Number) -> Number:
        return self._search(address, self.text(address), wanted, is_text=True)

    def memchr(self, address: Number, wanted: Number, size: Number) -> Number:
        content = self._memory.bytes_from(address, min(self.count(size), _LONGEST), is_text=False)
        return self._search(address, content, wanted, is_text=False)

    def strrchr(self, address: Number, wanted: Number) -> Number:
        path, byte, content = self._path, self._path.convert(wanted, BYTE), self._whole(address)
        cases = [(path.equal(each, byte, BYTE), path.value(address) + at) for at, each in enumerate(content)]
        return path.first(cases[::-1], 0, self._memory.pointer)

    def strstr(self, address: Number, needle: Number) -> Number:
        path, text, word = self._path, self.text(address, 256), self._whole(needle)[:-1]
        cases: list[tuple[Test, Number]] = []
        for at in range(len(text) - len(word) + 1):
            differences = [~path.equal(one, other, BYTE) for one, other in zip(text[at:], word, strict=False)]
            cases.append((~path.some(differences), path.value(address) + at))
            cases += ((self._is_null(each), 0) for each in text[at : at + 1])
        return path.first(cases, 0, self._memory.pointer)

    def _span(self, address: Number, others: Number, inside: bool) -> Number:
        path, text, members = self._path, self.text(address), self.plain(self.text(others))
        tests = [path.some([path.within(each, one, one) for one in members + b"\0" * (not inside)]) for each in text]
        return path.first([(~each if inside else each, at) for at, each in enumerate(tests)], len(text), LONG)

    def strspn(self, address: Number, accepted: Number) -> Number:
        return self._span(address, accepted, inside=True)

    def strcspn(self, address: Number, rejected: Number) -> Number:
        return self._span(address, rejected, inside=False)

    def strpbrk(self, address: Number, wanted: Number) -> Number:
        at = self._memory.fix(address, 1) + self.count(self.strcspn(address, wanted))
        return 0 if self._path.decide(self._is_null(self.text(at, 1)[0])) else at

    def snprintf(self, to: Number, size: Number, format: Number, *arguments: Number | float) -> Number:
        """What it writes is as in this run, and is no term."""
        pending = list(reversed(arguments))

        def take() -> float:
            argument = pending.pop() if pending else 0
            return argument if isinstance(argument, float) else self._path.value(argument)

        def convert(found: re.Match[bytes]) -> bytes:
            flags, kind = re.sub(rb"\*", lambda _: b"%d" % take(), found[1]), found[3]
            value = 0 if kind == b"%" else take()
            if kind in b"ouxX":
                value = wrap(int(value), Scalar("int", 64 if found[2].strip(b"h") else 32))
            try:
                shown = self.plain(self.text(int(value))) if kind == b"s" else value
                return kind if kind == b"%" else (b"%" + flags + kind) % shown
            except (ValueError, OverflowError, TypeError):
                raise Stop from None

        text = _CONVERSION.sub(convert, self.plain(self.text(format)))
        if room := self._path.pin(size):
            self._memory.put(to, [*text[: room - 1], 0])
        return len(text)

    def _whole(self, address: Number) -> list[Number]:
        """With its null byte, at the length that it has in this run."""
        return [*self.text(address)[: self.count(self.strlen(address))], 0]

    def strcpy(self, to: Number, source: Number) -> Number:
        self._memory.put(to, self._whole(source))
        return to

    def strncpy(self, to: Number, source: Number, size: Number) -> Number:
        count = self.count(size)
        self._memory.put(to, (self.text(source, count) + [0] * count)[:count])
        return to

    def strcat(self, to: Number, source: Number) -> Number:
        self.strcpy(self._memory.fix(to, 1) + self.count(self.strlen(to)), source)
        return to

    def memmove(self, to: Number, source: Number, size: Number) -> Number:
        memory, count = self._memory, self.count(size)
        if count:
            memory.store(to, count, memory.read_bytes(*memory.find(memory.fix(source, count), count), count))
        return to

    def memset(self, to: Number, byte: Number, size: Number) -> Number:
        self._memory.put(to, [self._path.convert(byte, BYTE)] * self.count(size))
        return to

    def _shift_case(self, letter: Number, first: str, by: int) -> Number:
        path, letter = self._path, self._path.convert(letter, INT)
        is_letter = path.within(letter, ord(first), ord(first) + 25)
        return path.first([(is_letter, path.compute("+", letter, by, INT))], letter, INT)

    def tolower(self, letter: Number) -> Number:
        return self._shift_case(letter, "A", 32)

    def toupper(self, letter: Number) -> Number:
        return self._shift_case(letter, "a", -32)

    def number(self, text: bytes, slot: Slot | None, base: int, type: Scalar) -> tuple[Number, int]:
        """The integer that a text starts with, and where that ends, or 0 if there is none.

        If the input has the text at `slot`, the number is an unknown of its own, and a new value is written there.
        """
        start = len(text) - len(text.lstrip(SPACE))
        base = base or (16 if text[start : start + 2].lower() == b"0x" else 10)
        found = re.match(_NUMERALS.get(base, _NUMERALS[10]), text[start:])
        end = start + found.end() if found else start
        value = wrap(int(found[0][:40], base if base in _NUMERALS else 10), type) if found else 0
        if slot is None:
            return value, end * bool(found)
        part = Part("number", slot[0], slot[1] + start, slot[1] + end, base)
        return self._path.unknown(part, type, value, limits(type)), end * bool(found)

    def real(self, text: bytes, slot: Slot | None) -> tuple[float, int]:
        """As `number`, for a double."""
        start = len(text) - len(text.lstrip(SPACE))
        value, end = (float(found[0]), found.end()) if (found := _REAL.match(text, start)) else (0.0, 0)
        if slot is None:
            return value, end
        part, path = Part("real", slot[0], slot[1] + start, slot[1] + max(start, end)), self._path
        return self._memory.floats.of_bits(path.unknown(part, bits_type(64), path.value(bits_of(value, 64))), 64), end

    def slot_of(self, text: Sequence[Number]) -> Slot | None:
        """Where the input has a text, if it has."""
        if not text or isinstance(first := text[0], int):
            return None
        while first.op == "convert":
            first = first.operands[0]
        part = self._path.algebra.parts.get(first)
        return (part.home, part.start) if part and part.kind == "bytes" else self.copies.get(first)

    def strtol(self, address: Number, end_at: Number = 0, base: Number = 10, type: Scalar = LONG) -> Number:
        slot = self.slot_of(text := self.text(address))
        number, end = self.number(self.plain(text), slot, self._path.pin(base), type)
        self._note_end(address, slot, end, end_at)
        return number

    def strtod(self, address: Number, end_at: Number = 0) -> float:
        slot = self.slot_of(text := self.text(address))
        number, end = self.real(self.plain(text), slot)
        self._note_end(address, slot, end, end_at)
        return number

    def _note_end(self, address: Number, slot: Slot | None, end: int, end_at: Number) -> None:
        if self._path.value(end_at):
            if not end and slot:
                self._path.decide(self._path.within(self._path.unknown(Part("numeral", *slot), BYTE, 0, (0, 1)), 1, 1))
            self._memory.store(end_at, self._memory.pointer.bits // 8, self._path.value(address) + end)
