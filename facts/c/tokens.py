"""The preprocessor's output as tokens, each with the line that it came from."""

import codecs
import hashlib
import os
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pathproof.facts.c.limits import DEEPEST_NESTING, MOST_TOKENS
from pathproof.facts.compilation import display_path
from pathproof.facts.compiler import too_large

# The first two alternatives are shortcuts for the commonest tokens.
TOKEN = r"""
    [A-Za-z_]\w*+(?![$\\"']) | [(),;\[\]{}]
  | (?:u8|[LuU])?(?:"(?:[^"\\\n]++|\\(?s:.))*+"|'(?:[^'\\\n]++|\\(?s:.))*+')
  | \.?\d(?:[eEpP][+-]|'\w|[\w.])*+
  | [\w$]+(?:\\[uU][\w$]+)* | (?:\\[uU][\w$]+)+
  | \.\.\. | <<= | >>= | -> | \+\+ | -- | << | >> | && | \|\| | [-+*/%&|^<>=!]= | <: | :> | <% | %> | \S
"""
split_tokens = re.compile(rf"\s*+({TOKEN})", re.VERBOSE).findall
_split_around_tokens = re.compile(f"({TOKEN})", re.VERBOSE).split
DIGRAPHS = {"<:": "[", ":>": "]", "<%": "{", "%>": "}"}
_OPENERS = {"(", "[", "{", "<:", "<%"}
_BRACKETS = {*_OPENERS, ")", "]", "}", ":>", "%>"}
_LINE_MARKER = re.compile(r'\n#(?:line)? (\d+) "(.*)"([ \d]*)')
_DEFINE = re.compile(r"#define ([\w$]+)(\([^)]*\))? ?(.*)")
_SOURCE_FOLDER = re.compile(r'"/[^"]*/(?=[^"/]+\.[ch]")')
_BUILD_TIME = re.compile(r'"(?:\w{3} [ \d]\d \d{4}|\d\d:\d\d:\d\d|\w{3} \w{3} [ \d]\d [\d:]{8} \d{4})"')


class Origin(NamedTuple):
    file: str
    line: int
    in_system_header: bool
    from_system_macro: bool  # Only gcc tells this.
    holder: str  # The file that holds the text. It is `file`, unless a #line directive names another.


class Stretch(NamedTuple):
    """The tokens between one line marker and the next."""

    origin: Origin
    tokens: range


class Macro(NamedTuple):
    takes_arguments: bool
    body: str
    system: bool


@dataclass
class Preprocessed:
    words: list[str] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)
    partner: dict[int, int] = field(default_factory=dict)  # Brackets, in both directions.
    macros: dict[str, Macro] = field(default_factory=dict)  # The last definition of each.
    predefined: dict[str, str] = field(default_factory=dict)
    pragmas: list[tuple[int, list[str]]] = field(default_factory=list)  # With the token that follows each.
    too_deep: list[int] = field(default_factory=list)  # The brackets that open just past the limit.
    main: str = ""  # The file that was compiled.
    stretches: dict[str, list[Stretch]] = field(default_factory=dict)  # By the file that holds them.


def is_identifier(word: str) -> bool:
    return (word[0].isalpha() or word[0] in "_$\\") and word[-1] not in "\"'"


def tokenize(text: str, directory: Path) -> Preprocessed:
    result = Preprocessed()
    paths: dict[str, str] = {}
    system_files: set[str] = set()
    holders: list[str] = []  # The files that are open.
    unmarked, *marked = _LINE_MARKER.split(f"\n{text}")
    _append(result, _read_stretch(unmarked, Origin("", 1, False, False, "")))
    for line, name, flags, body in zip(*[iter(marked)] * 4, strict=True):
        if name not in paths:
            paths[name] = marked_path(name, directory)
        file, is_flagged = paths[name], "3" in flags
        if name.startswith("<") or (is_flagged and "1" in flags):
            system_files.add(file)
        if "1" in flags or not holders:
            holders.append(file)
        elif "2" in flags and len(holders) > 1:
            holders.pop()
        origin = Origin(file, int(line), is_flagged and holders[-1] in system_files, is_flagged, holders[-1])
        read = _read_shared_stretch if len(holders) > 1 or file == "<built-in>" else _read_stretch
        start = len(result.words)
        _append(result, read(body, origin))
        result.stretches.setdefault(holders[-1], []).append(Stretch(origin, range(start, len(result.words))))
    result.main = holders[0] if holders else ""
    if len(result.words) > MOST_TOKENS:
        raise too_large(result.main, f"{MOST_TOKENS:,} tokens")
    _match_brackets(result)
    return result


def _read_stretch(text: str, origin: Origin) -> Preprocessed:
    """The text starts with the end of its marker's line."""
    result, (file, first_line, in_system_header, from_system_macro, holder) = Preprocessed(), origin
    is_built_in = file == "<built-in>"
    for line, row in enumerate(text.split("\n"), first_line - 1):
        if not row:
            continue
        if row[0] != "#":
            result.words += (found := split_tokens(row))
            result.origins += [Origin(file, line, in_system_header, from_system_macro, holder)] * len(found)
        elif define := _DEFINE.match(row):
            name, parameters, body = define.groups()
            result.macros[name] = Macro(bool(parameters), body, is_built_in or in_system_header)
            if is_built_in:
                result.predefined[name] = body
        elif row.startswith("#pragma"):
            result.pragmas.append((len(result.words), split_tokens(row)[2:]))
    return result


_read_shared_stretch = lru_cache(maxsize=4096)(_read_stretch)  # The files of a program include the same headers.


def _append(whole: Preprocessed, part: Preprocessed) -> None:
    for token, words in part.pragmas:
        whole.pragmas.append((len(whole.words) + token, words))
    whole.words += part.words
    whole.origins += part.origins
    whole.macros |= part.macros
    whole.predefined |= part.predefined


def spacing(text: str) -> list[str]:
    """What stands before each token of `tokenize`, and after the last. Macro definitions become empty lines."""
    gaps, gap = [], ""
    for row in text.split("\n"):
        if row.startswith("#"):
            gap += "" if row.startswith(("#define", "#undef")) else row
        else:
            first, *others = _split_around_tokens(row)[::2]
            gap += first
            for each in others:
                gaps.append(gap)
                gap = each
        gap += "\n"
    return [*gaps, gap]


def digest(tokens: Preprocessed) -> str:
    """The same wherever and whenever the file is built."""
    text = _SOURCE_FOLDER.sub('"', _BUILD_TIME.sub("", " ".join(tokens.words)))
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def marked_path(escaped: str, directory: Path) -> str:
    """The file that a line marker or a #line directive names."""
    if escaped.startswith("<"):
        return escaped
    unescaped = codecs.decode(os.fsencode(escaped), "unicode_escape").encode("latin-1")
    return display_path(os.path.join(directory, os.fsdecode(unescaped)))


def _match_brackets(tokens: Preprocessed) -> None:
    open_brackets: list[int] = []
    for index, word in enumerate(tokens.words):
        if word not in _BRACKETS:
            continue
        if word in _OPENERS:
            if len(open_brackets) == DEEPEST_NESTING:
                tokens.too_deep.append(index)
            open_brackets.append(index)
        elif open_brackets:
            opener = open_brackets.pop()
            tokens.partner[opener], tokens.partner[index] = index, opener
