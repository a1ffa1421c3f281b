"""Builds often compile a file twice to the same effect, as for a static and a shared library. One is enough."""

import re
from collections import defaultdict
from collections.abc import Iterable

from pathproof.facts.c.tokens import digest, tokenize
from pathproof.facts.compilation import Compilation
from pathproof.facts.compiler import preprocess

# Whatever these change shows in the preprocessed text.
_WITHOUT_OWN_MEANING = re.compile(r"-[DUI].|-f(PIC|pic|PIE|pie)$|-W(?![a-z],)|-g\d?$")


def distinct(compilations: Iterable[Compilation]) -> list[Compilation]:
    alike: dict[object, list[Compilation]] = defaultdict(list)
    for each in dict.fromkeys(compilations):
        flags = tuple(word for word in each.command if not _WITHOUT_OWN_MEANING.match(word))
        alike[each.file.resolve(), flags].append(each)
    kept: list[Compilation] = []
    for group in alike.values():
        kept += {_text_of(each): each for each in reversed(group)}.values() if len(group) > 1 else group
    return sorted(kept, key=lambda each: each.order)


def _text_of(compilation: Compilation) -> str:
    return digest(tokenize(preprocess(compilation), compilation.directory))
