"""Skips the declarations of system headers that nothing uses. They are most of a typical file."""

from collections import defaultdict
from collections.abc import Container, Iterator

from pathproof.facts.c.lexer import ATTRIBUTE_WORDS
from pathproof.facts.c.tokens import Preprocessed, is_identifier

_TAGS = {"struct", "union", "enum"}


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
        index = max(partner.get(index, index), index)
        previous = words[index]
        index += 1
        if ends:
            yield range(start, index)
            start, previous, initialises = index, "", False
    if start < len(words):
        yield range(start, len(words))


def needed_ranges(tokens: Preprocessed, keywords: Container[str]) -> list[range]:
    words, origins = tokens.words, tokens.origins
    declaring: dict[str, list[range]] = defaultdict(list)
    typedefs: set[str] = set()
    pending: list[range] = []
    for span in top_level_ranges(tokens):
        if origins[span.start].in_system_header and origins[span.stop - 1].in_system_header:
            for name in _declared_names(tokens, span, keywords, typedefs):
                declaring[name].append(span)
        else:
            pending.append(span)
    needed = set(pending)
    while pending:
        span = pending.pop()
        for name in declaring.keys() & words[span.start : span.stop]:
            found = set(declaring.pop(name)) - needed
            needed |= found
            pending += found
    return sorted(needed, key=lambda span: span.start)


def _declared_names(tokens: Preprocessed, span: range, keywords: Container[str], typedefs: set[str]) -> list[str]:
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
