"""What a call of a function with no body does. One of the C library that has no model here returns zero."""

import math
import string
from collections.abc import Callable, Sequence
from functools import cache, partial
from inspect import signature
from itertools import groupby

from pathproof.facts.ir import Call, Scalar, Symbol, Trait
from pathproof.facts.library import contracts
from pathproof.generate.solve.memory import LARGEST_BLOCK, Block, Datum, size_of
from pathproof.generate.solve.path import BYTE, INT, LONG, Number, Stop
from pathproof.generate.solve.sketch import Part
from pathproof.generate.solve.streams import Streams
from pathproof.generate.solve.text import Strings
from pathproof.generate.solve.world import World
from pathproof.prove.terms import Term

_VISIBLE = string.ascii_letters + string.digits + string.punctuation
# In the order of the bits in glibc's table, whose two bytes are swapped.
_CLASSES = {
    "isupper": string.ascii_uppercase,
    "islower": string.ascii_lowercase,
    "isalpha": string.ascii_letters,
    "isdigit": string.digits,
    "isxdigit": string.hexdigits,
    "isspace": string.whitespace,
    "isprint": _VISIBLE + " ",
    "isgraph": _VISIBLE,
    "isblank": " \t",
    "iscntrl": "".join(map(chr, [*range(32), 127])),
    "ispunct": string.punctuation,
    "isalnum": string.ascii_letters + string.digits,
}
_STRING_FUNCTIONS = """strlen strcmp strncmp strcasecmp strncasecmp memcmp strchr strrchr memchr strstr strspn strcspn
strcpy strncpy strcat memmove memset tolower toupper strtol strtod strnlen strpbrk snprintf"""
_STREAM_FUNCTIONS = ("fopen", "getc", "ungetc", "feof", "fread", "fgets", "fscanf", "sscanf")
_OTHER_FUNCTIONS = ("malloc", "calloc", "realloc", "strdup", "free", "abs", "read")
_SAME_AS = {"memcpy": "memmove", "fgetc": "getc", "getc_unlocked": "getc", "fopen64": "fopen", "atof": "strtod"}
_SAME_AS |= dict.fromkeys(("atol", "atoll", "strtoll"), "strtol") | {"strtoull": "strtoul", "strtof": "strtod"}
_SAME_AS |= {"labs": "abs", "llabs": "abs", "fputc": "putchar", "putc": "putchar"}
_SAME_AS |= {"htonl": "bswap32", "ntohl": "bswap32", "htons": "bswap16", "ntohs": "bswap16"}
_MAGNITUDES = {"fabs": 64, "fabsf": 32}
_MATH = "sqrt exp log log2 log10 pow sin cos tan atan atan2 floor ceil fmod trunc isnan isinf isfinite"
_LATEST_FAILURE = 64


class Library:
    def __init__(self, world: World) -> None:
        self._world, self._path, self._memory = world, world.path, world.memory
        self._strings = strings = Strings(world.memory)
        self._streams = streams = Streams(world, strings)
        self._allocations = 0
        self._models: dict[str, Callable[..., Datum]] = {
            **{name: getattr(strings, name) for name in _STRING_FUNCTIONS.split()},
            **{name: getattr(streams, name) for name in _STREAM_FUNCTIONS},
            **{name: getattr(self, f"_{name}") for name in _OTHER_FUNCTIONS},
            **{name: partial(self._is_in, members) for name, members in _CLASSES.items()},
            **{f"bswap{bits}": partial(self._swap, Scalar("int", bits)) for bits in (16, 32, 64)},
            "atoi": lambda text: strings.strtol(text, type=INT),
            "strtoul": partial(strings.strtol, type=Scalar("int", 64)),
            "sprintf": lambda to, *rest: strings.snprintf(to, LARGEST_BLOCK, *rest),
            "getchar": partial(streams.getc, streams.stdin),
            "scanf": partial(streams.fscanf, streams.stdin),
            "putchar": lambda character, *_: self._path.convert(character, BYTE),
            "fwrite": lambda data, size, count, stream: count,
            "alloca": lambda size: self._memory.allocate(strings.count(size)).address,
            "__errno_location": cache(lambda: self._memory.allocate(4).address),
            "__ctype_b_loc": cache(self._class_table),
        }

    def initialise(self, symbol: Symbol, block: Block) -> None:
        if Trait.SYSTEM in symbol.traits and symbol.name in ("stdin", "stdout", "stderr"):
            stream = self._streams.stdin if symbol.name == "stdin" else self._memory.allocate(None).address
            self._memory.store(block.address, size_of(self._memory.pointer), stream)

    def call(self, symbol: Symbol, call: Call, arguments: Sequence[Datum]) -> Datum:
        name = symbol.name.removeprefix("__builtin_")
        contract = contracts().get(name)
        if Trait.SYSTEM not in symbol.traits and name == symbol.name and not (contract and contract.standard):
            if call.signature.startswith("void("):
                return 0
            return self._world.result_of(symbol.key, call.result.type, call.signature.partition("(")[0])
        if contract and not contract.returns:
            raise Stop
        if name in _MAGNITUDES and isinstance(number := next(iter(arguments), 0), float):
            return self._memory.floats.compute("abs", [number], _MAGNITUDES[name])
        if name in _MATH.split():
            return self._math(name, arguments)
        if (model := self._models.get(_SAME_AS.get(name, name))) is None:
            return 0
        numbers = [each if isinstance(each, int | Term | float) else 0 for each in arguments]
        if not name.endswith("printf") and any(isinstance(each, float) for each in numbers):
            raise Stop
        if call.signature.endswith("()"):
            try:
                signature(model).bind(*numbers)
            except TypeError:
                raise Stop from None
        return model(*numbers)

    def _math(self, name: str, arguments: Sequence[Datum]) -> float:
        try:
            return float(getattr(math, name)(*(each for each in arguments if isinstance(each, float))))
        except (ValueError, OverflowError, TypeError):
            return math.nan

    def _malloc(self, size: Number) -> int:
        path, number = self._path, self._allocations
        self._allocations += 1
        fails: Number = int(number in self._world.sketch.failing)
        if number < _LATEST_FAILURE:
            fails = path.unknown(Part("fails", start=number), BYTE, path.value(fails), (0, 1))
        if path.decide(path.within(fails, 1, 1)):
            return 0
        if not path.decide(path.within(size, 0, LARGEST_BLOCK)):
            raise Stop
        return self._memory.allocate(path.value(size)).address

    def _calloc(self, count: Number, size: Number) -> Number:
        path = self._path
        return self._malloc(path.compute("*", path.convert(count, LONG), path.convert(size, LONG), LONG))

    def _realloc(self, old: Number, size: Number) -> Number:
        if (new := self._malloc(size)) and self._path.value(old):
            block, _ = self._memory.find(self._memory.fix(old, 1), 0)
            self._strings.memmove(new, old, min(len(block.data), self._path.value(size)))
            self._free(old)
        return new

    def _strdup(self, text: Number) -> Number:
        new = self._malloc(self._strings.count(self._strings.strlen(text)) + 1)
        return new and self._strings.strcpy(new, text)

    def _free(self, address: Number) -> Number:
        self._memory.free(self._path.value(address))
        return 0

    def _read(self, descriptor: Number, to: Number, size: Number) -> Number:
        return -1 if self._path.pin(descriptor, (0, 0)) else self._streams.fread(to, 1, size, self._streams.stdin)

    def _abs(self, number: Number) -> Number:
        path, number = self._path, self._path.convert(number, LONG)
        return path.first([(path.within(number, 0, 1 << 63), number)], path.compute("-", 0, number, LONG), LONG)

    def _swap(self, type: Scalar, number: Number) -> Number:
        memory, size = self._memory, size_of(type)
        block = memory.allocate(size)
        memory.write(block, 0, size, self._path.convert(number, type))
        memory.put(block.address, memory.bytes_from(block.address, size, is_text=False)[::-1])
        return memory.read(block, 0, type)

    def _is_in(self, members: str, character: Number) -> Number:
        tests = [self._path.within(character, *each) for each in _ranges(members)]
        return self._path.first([(self._path.some(tests), 1)], 0, INT)

    def _class_table(self) -> Number:
        table = self._memory.allocate(None, _class_bits())
        table.grows = False
        size = size_of(self._memory.pointer)
        return self._memory.allocate(size, (table.address + 2 * 128).to_bytes(size, "little")).address


@cache
def _ranges(members: str) -> list[tuple[int, int]]:
    runs = groupby(enumerate(sorted(map(ord, members))), lambda each: each[1] - each[0])
    return [(run[0][1], run[-1][1]) for run in (list(each) for _, each in runs)]


@cache
def _class_bits() -> bytes:
    """From -128 to 255."""
    words = (sum((chr(code) in each) << bit for bit, each in enumerate(_CLASSES.values())) for code in range(256))
    return bytes(2 * 128) + b"".join(each.to_bytes(2, "big") for each in words)
