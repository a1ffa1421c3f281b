"""The preprocessor's output as tokens, each with the line that it came from."""

import codecs
import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pathproof.facts.compilation import display_path

TOKEN = r"""
    (?:u8|[LuU])?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')
  | \.?\d(?:[eEpP][+-]|'\w|[\w.])*
  | [\w$]+(?:\\[uU][\w$]+)* | (?:\\[uU][\w$]+)+
  | \.\.\. | <<= | >>= | -> | \+\+ | -- | << | >> | && | \|\| | [-+*/%&|^<>=!]= | <: | :> | <% | %> | \S
"""
split_tokens = re.compile(TOKEN, re.VERBOSE).findall
_split_around_tokens = re.compile(f"({TOKEN})", re.VERBOSE).split
DIGRAPHS = {"<:": "[", ":>": "]", "<%": "{", "%>": "}"}
_OPENERS = {"(", "[", "{", "<:", "<%"}
_CLOSERS = {")", "]", "}", ":>", "%>"}
_LINE_MARKER = re.compile(r'#(?:line)? (\d+) "(.*)"([ \d]*)')
_DEFINE = re.compile(r"#define ([\w$]+)(\([^)]*\))? ?(.*)")
_SOURCE_FOLDER = re.compile(r'"/[^"]*/(?=[^"/]+\.[ch]")')
_BUILD_TIME = re.compile(r'"(?:\w{3} [ \d]\d \d{4}|\d\d:\d\d:\d\d|\w{3} \w{3} [ \d]\d [\d:]{8} \d{4})"')


class Origin(NamedTuple):
    file: str
    line: int
    in_system_header: bool
    from_system_macro: bool  # Only gcc tells this.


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


def is_identifier(word: str) -> bool:
    return (word[0].isalpha() or word[0] in "_$\\") and word[-1] not in "\"'"


def tokenize(text: str, directory: Path) -> Preprocessed:
    result = Preprocessed()
    words, origins = result.words, result.origins
    paths: dict[str, str] = {}
    system_files: set[str] = set()
    file, line, flagged = "", 1, False
    for row in text.split("\n"):
        if row.startswith("#"):
            if marker := _LINE_MARKER.match(row):
                name, flags = marker[2], marker[3].split()
                if name not in paths:
                    paths[name] = _path(name, directory)
                file, line, flagged = paths[name], int(marker[1]), "3" in flags
                if name.startswith("<") or (flagged and "1" in flags):
                    system_files.add(file)
                continue
            if define := _DEFINE.match(row):
                is_system = file == "<built-in>" or (flagged and file in system_files)
                result.macros[define[1]] = Macro(bool(define[2]), define[3], is_system)
                if file == "<built-in>":
                    result.predefined[define[1]] = define[3]
            elif row.startswith("#pragma"):
                result.pragmas.append((len(words), split_tokens(row)[2:]))
        elif found := split_tokens(row):
            words += found
            origins += [Origin(file, line, flagged and file in system_files, flagged)] * len(found)
        line += 1
    _match_brackets(result)
    return result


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


def _path(escaped: str, directory: Path) -> str:
    if escaped.startswith("<"):
        return escaped
    unescaped = codecs.decode(os.fsencode(escaped), "unicode_escape").encode("latin-1")
    return display_path(directory / os.fsdecode(unescaped))


def _match_brackets(tokens: Preprocessed) -> None:
    open_brackets = []
    for index, word in enumerate(tokens.words):
        if word in _OPENERS:
            open_brackets.append(index)
        elif word in _CLOSERS and open_brackets:
            opener = open_brackets.pop()
            tokens.partner[opener], tokens.partner[index] = index, opener
