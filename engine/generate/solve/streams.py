"""The C library's functions that read files. How long a file is, is an unknown like its bytes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from pathproof.facts.ir import Scalar
from pathproof.generate.inputs import FILE_NAME
from pathproof.generate.solve.memory import size_of
from pathproof.generate.solve.path import BYTE, INT, Number, Stop
from pathproof.generate.solve.sketch import STDIN, Home, Part, Slot
from pathproof.generate.solve.text import SPACE, Strings
from pathproof.generate.solve.world import World
from pathproof.prove.terms import Term

EOF = -1
_LONGEST_FILE = 1 << 16
_SLACK = 24
_DIRECTIVE = re.compile(rb"%(\*?)(\d*)(hh|h|ll|l|z|j|L)?(\[\^?.[^]]*]|.)|(\s+)|(.)", re.DOTALL)
_WIDTHS = {b"hh": 8, b"h": 16, b"": 32}
_BASES = {b"d": 10, b"u": 10, b"i": 0, b"x": 16, b"X": 16, b"o": 8}


@dataclass
class _Stream:
    home: Home
    length: Number
    position: Number = 0
    pushed: list[Number] = field(default_factory=list)
    has_ended: bool = False


class Streams:
    def __init__(self, world: World, strings: Strings) -> None:
        self._world, self._path, self._memory, self._strings = world, world.path, world.memory, strings
        self._open: dict[int, _Stream] = {}
        self.stdin = self._start(STDIN, self._memory.allocate(None).address)

    def _start(self, home: Home, handle: int) -> int:
        length = len(self._world.sketch.data.get(home, b""))
        unknown = self._path.unknown(Part("length", home), INT, length, (0, _LONGEST_FILE))
        self._open[handle] = _Stream(home, unknown if length <= _LONGEST_FILE else length)
        self._world.streams.add(home)
        return handle

    def _stream(self, handle: Number) -> tuple[_Stream, int]:
        """With its position."""
        if (address := self._memory.fix(handle, 1)) not in self._open:
            home = self._memory.find(address, 0)[0].home
            if home is None:
                raise Stop
            self._start(home, address)
        return self._open[address], self._path.pin(self._open[address].position)

    def _has(self, stream: _Stream, length: int) -> bool:
        has = self._path.decide(self._path.within(stream.length, length, _LONGEST_FILE * 2**10))
        stream.has_ended |= not has
        return has

    def _byte(self, stream: _Stream, at: int) -> Term:
        value = self._world.sketch.read(stream.home, at, 1)[0]
        return self._path.unknown(Part("bytes", stream.home, at, at + 1), BYTE, value)

    def fopen(self, name: Number, mode: Number = 0) -> Number:
        """A name that the input gives must be that of the one file that it may bring."""
        text, path = self._strings.text(name), self._path
        if self._path.value(mode) and not self._strings.plain(self._strings.text(mode)).startswith(b"r"):
            return self._memory.allocate(None).address
        if any(isinstance(each, Term) for each in text):
            wanted = self._memory.allocate(None, FILE_NAME.encode() + b"\0").address
            if not path.decide(path.within(self._strings.strcmp(name, wanted), 0, 0)):
                return 0
        spelling = self._strings.plain(text).decode("latin-1")
        if not re.fullmatch(r"\w[\w.-]*", spelling, re.ASCII):
            return 0
        return self._start(Home("file", (spelling,)), self._memory.allocate(None).address)

    def getc(self, handle: Number) -> Number:
        stream, at = self._stream(handle)
        if stream.pushed:
            return stream.pushed.pop()
        if not self._has(stream, at + 1):
            return EOF
        stream.position = at + 1
        return self._path.convert(self._byte(stream, at), INT)

    def ungetc(self, character: Number, handle: Number) -> Number:
        stream, _ = self._stream(handle)
        if self._path.decide(self._path.within(character, EOF, EOF)):
            return EOF
        stream.pushed.append(self._path.convert(self._path.convert(character, BYTE), INT))
        stream.has_ended = False
        return stream.pushed[-1]

    def feof(self, handle: Number) -> Number:
        return int(self._stream(handle)[0].has_ended)

    def fread(self, to: Number, size: Number, count: Number, handle: Number) -> Number:
        (stream, at), each = self._stream(handle), self._strings.count(size)
        if not (wanted := each * self._strings.count(count)):
            return 0
        if not self._has(stream, at + wanted):
            wanted = max(self._path.pin(stream.length, (at, at + wanted - 1)) - at, 0)
        self._memory.put(to, [self._byte(stream, at + offset) for offset in range(wanted)])
        stream.position = at + wanted
        return wanted // each

    def fgets(self, to: Number, size: Number, handle: Number) -> Number:
        """The line may end anywhere, so what follows can ask for a longer or shorter one."""
        (stream, at), path, room = self._stream(handle), self._path, self._strings.count(size) - 1
        if not self._has(stream, at + 1):
            return 0
        data = self._world.sketch.data
        if b"\n" not in data[stream.home][at:]:
            data[stream.home] += b"\n"
        line: list[Number] = []
        ended, ends = path.some([]), []
        for offset in range(at, at + min(room, data[stream.home].index(b"\n", at) - at + _SLACK)):
            line.append(copy := path.first([(ended, 0)], byte := self._byte(stream, offset), BYTE))
            if isinstance(copy, Term):
                self._strings.copies[copy] = stream.home, offset
            ends.append((path.within(byte, 10, 10), offset + 1))
            ended = path.some([ended, ends[-1][0]])
        self._memory.put(to, [*line, 0])
        stream.position = path.first(ends, at + len(line), INT)
        return to

    def fscanf(self, handle: Number, format: Number, *targets: Number) -> Number:
        stream, at = self._stream(handle)
        text = [self._byte(stream, each) for each in range(at, min(at + 256, self._path.value(stream.length)))]
        assigned, used = self._scan(text, (stream.home, at), format, targets)
        stream.position = at + used
        self._has(stream, at + used + (assigned == EOF))
        return assigned

    def sscanf(self, address: Number, format: Number, *targets: Number) -> Number:
        text = self._strings.text(address)
        return self._scan(text[: len(self._strings.plain(text))], self._strings.slot_of(text), format, targets)[0]

    def _scan(
        self, text: Sequence[Number], slot: Slot | None, format: Number, targets: Sequence[Number]
    ) -> tuple[int, int]:
        """How many targets are assigned, and how many bytes are used."""
        path, plain = self._path, bytes(map(self._path.value, text))
        at = assigned = 0
        for skips, width, size, kind, space, literal in _DIRECTIVE.findall(
            self._strings.plain(self._strings.text(format))
        ):
            if not literal and kind[:1] not in (b"c", b"["):
                at = len(plain) - len(plain[at:].lstrip(SPACE))
            if space:
                continue
            if literal or kind == b"%":
                wanted = (literal or kind)[0]
                byte = text[at] if at < len(text) else self._beyond(slot, at)
                if not path.decide(path.within(byte, wanted, wanted)):
                    break
                at += 1
                continue
            target = 0 if skips or assigned >= len(targets) else targets[assigned]
            end = at + int(width or (1 if kind == b"c" else len(text)))
            place = slot and (slot[0], slot[1] + at)
            used = self._convert(text[at:end], place, kind, size, target)
            if place:
                path.decide(path.within(path.unknown(Part("numeral", *place), BYTE, int(used > 0), (0, 1)), 1, 1))
            if not used:
                break
            at, assigned = at + used, assigned + (not skips)
        return EOF if not assigned and at >= len(plain) else assigned, at

    def _beyond(self, slot: Slot | None, at: int) -> Number:
        if slot is None:
            return 0
        return self._byte(_Stream(slot[0], 0), slot[1] + at)

    def _convert(self, text: Sequence[Number], slot: Slot | None, kind: bytes, size: bytes, target: Number) -> int:
        """Returns how many bytes it used."""
        plain, is_kept = bytes(map(self._path.value, text)), bool(self._path.value(target))
        if kind in _BASES:
            type = Scalar("int", _WIDTHS.get(size, 64), kind in b"di")
            number, used = self._strings.number(plain, slot, _BASES[kind], type)
            if used and is_kept:
                self._memory.store(target, size_of(type), number)
        elif kind in b"feg":
            type = Scalar("float", 64 if size else 32)
            real, used = self._strings.real(plain, slot)
            if used and is_kept:
                self._memory.store(target, size_of(type), self._memory.floats.convert(real, type))
        else:
            pattern = {b"s": rb"\S*", b"c": rb"(?s).*"}.get(kind, kind.replace(b"\\", b"\\\\") + b"*")
            found = re.match(pattern, plain) if kind[:1] in b"sc[" else None
            if (used := found.end() if found else 0) and is_kept:
                self._memory.put(target, [*text[:used], *[0] * (kind != b"c")])
        return used
