"""Skips the declarations of system headers, and the prototypes, that nothing uses. They are most of a typical file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pathproof.facts.c.attributes import TRAITS, attributes_in
from pathproof.facts.c.lexer import ATTRIBUTE_WORDS
from pathproof.facts.c.tokens import Preprocessed, is_identifier

_TYPE_WORDS = {"VOID", "_BOOL", "CHAR", "SHORT", "INT", "LONG", "FLOAT", "DOUBLE", "SIGNED", "UNSIGNED", "ID"}
_RESULT_WORDS = {*_TYPE_WORDS, "EXTERN", "CONST", "TIMES"}
_TAGS = {"struct", "union", "enum"}


class Pruned(NamedTuple):
    needed: list[range]
    unused_prototypes: list[str]  # The names of those outside system headers.


def top_level_ranges(tokens: Preprocessed, start: int = 0) -> Iterator[range]:
    """Each ends with a semicolon or a function's body. K&R parameter declarations come apart."""
    words, partner = tokens.words, tokens.partner
    index, previous, initialises = start, "", False
    while index < len(words):
        word = words[index]
        if word in ATTRIBUTE_WORDS:
            index = partner.get(index + 1, index) + 1
            continue
        initialises |= word == "="
        ends = word == ";" or (word == "{" and previous in (")", "") and not initialises)
        if index in partner:
            index = max(partner[index], index)
        previous = words[index]
        index += 1
        if ends:
            yield range(start, index)
            start, previous, initialises = index, "", False
    if start < len(words):
        yield range(start, len(words))


def prune(tokens: Preprocessed, keywords: Mapping[str, str], all_prototypes: bool) -> Pruned:
    words, origins = tokens.words, tokens.origins
    declaring: dict[str, list[range]] = defaultdict(list)
    typedefs: set[str] = set()
    pending: list[range] = []
    prototypes: list[str] = []
    for span in top_level_ranges(tokens):
        if origins[span.start].in_system_header and origins[span.stop - 1].in_system_header:
            for name in _declared_names(tokens, span, keywords, typedefs):
                declaring[name].append(span)
        elif not all_prototypes and (name := _plain_prototype(tokens, span, keywords)):
            declaring[name].append(span)
            prototypes.append(name)
        else:
            pending.append(span)
    needed = set(pending)
    while pending:
        span = pending.pop()
        for name in declaring.keys() & words[span.start : span.stop]:
            found = set(declaring.pop(name)) - needed
            needed |= found
            pending += found
    return Pruned(sorted(needed, key=lambda span: span.start), [name for name in prototypes if name in declaring])


def _plain_prototype(tokens: Preprocessed, span: range, keywords: Mapping[str, str]) -> str:
    """The name of the one function that this declares, if it tells other files nothing. Otherwise empty."""
    words, partner = tokens.words, tokens.partner
    outline: list[str] = []  # With no attributes, a name out of its parentheses, and "(" for a parameter list.
    index = span.start
    while index < span.stop:
        word = words[index]
        if word in ATTRIBUTE_WORDS and index + 1 in partner:
            if any(each.name in TRAITS for each in attributes_in(tokens, index + 1)):
                return ""
            index = max(partner[index + 1], index)
        elif word == "(" and index in partner:
            inside = words[index + 1 : partner[index]]
            if not {"{", "<%"}.isdisjoint(inside):
                return ""
            is_name = len(inside) == 1 and words[partner[index] + 1 : partner[index] + 2] == ["("]
            outline.append(inside[0] if is_name else word)
            index = partner[index]
        elif word == ";" or keywords.get(word, "ID") in _RESULT_WORDS:
            outline.append(word)
        else:
            return ""
        index += 1
    match outline:
        case [*result, name, "(", ";"] if name not in keywords and is_identifier(name) and "(" not in result:
            return name if any(keywords.get(each, "ID") in _TYPE_WORDS for each in result) else ""
    return ""


def _declared_names(tokens: Preprocessed, span: range, keywords: Mapping[str, str], typedefs: set[str]) -> list[str]:
    """At least every name that the declaration introduces. Adds its type names to `typedefs`."""
    words, partner = tokens.words, tokens.partner
    names, tags = [], []
    index, previous, named = span.start, "", False
    while index < span.stop:
        word = words[index]
        if word in ATTRIBUTE_WORDS:
            index = partner.get(index + 1, index) + 1
            continue
        if word == "{":
            body = words[index : partner.get(index, index)]
            if "enum" in body or "enum" in words[span.start : index] or "{" in body[1:]:
                tags += [each for each in body if each not in keywords and each not in typedefs]
        if word == "{" or word == "[" or (word == "(" and named):
            index = partner.get(index, index)
        elif word == ",":
            named = False
        elif word not in keywords and is_identifier(word):
            if previous in _TAGS:
                tags.append(word)
            elif word not in typedefs and word != "__extension__":
                names.append(word)
                named = "typeof" not in " ".join(words[span.start : index])
        previous = word
        index += 1
    if "typedef" in words[span.start : span.stop]:
        typedefs.update(names[:1])
        return names + tags
    # A prototype that only mentions a tag is not needed for the tag's sake.
    return names + tags if not names or "{" in words[span.start : span.stop] else names
