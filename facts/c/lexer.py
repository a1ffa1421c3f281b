"""Classifies tokens for pycparser. Attributes are lifted out, since GNU C allows them almost anywhere."""

from collections.abc import Iterable
from functools import lru_cache

from pycparser import c_lexer

from pathproof.facts.c.attributes import Attribute, attributes_in
from pathproof.facts.c.tokens import DIGRAPHS, Preprocessed, is_identifier

ATTRIBUTE_WORDS = {"__attribute__", "__attribute", "__declspec"}
BUILT_IN_TYPES = {
    *("__builtin_va_list", "__builtin_ms_va_list", "__builtin_sysv_va_list", "__int128_t", "__uint128_t"),
    *("__auto_type", "__float128", "__float80", "__ibm128", "__bf16", "__fp16", "_Float16"),
    *("_Decimal32", "_Decimal64", "_Decimal128"),
}
# Keywords in gcc, but typedefs in glibc's headers under clang.
_GCC_TYPES = ("_Float32", "_Float64", "_Float128", "_Float32x", "_Float64x")
_RESPELLED = {
    **DIGRAPHS,
    **{f"__{word}{end}": word for word in ("const", "volatile", "restrict", "inline", "signed") for end in ("", "__")},
    "__thread": "_Thread_local",
    "__complex__": "_Complex",
    "__complex": "_Complex",
}
_IGNORED = {"__extension__", "_Nonnull", "_Nullable", "_Null_unspecified"}
_MAY_BE_LIFTED = {*ATTRIBUTE_WORDS, *_IGNORED, "["}
_GNU_WORDS = {
    "asm": "ASM",
    "typeof": "TYPEOF",
    "typeof_unqual": "TYPEOF_UNQUAL",
    **dict.fromkeys(("alignof", "real", "imag"), "SIZEOF"),  # They share its grammar, and keep their spelling.
}


def keywords(tokens: Preprocessed) -> dict[str, str]:
    """The token type of each keyword and punctuator in the dialect that the compiler was asked for."""
    predefined = tokens.predefined
    version = int(predefined.get("__STDC_VERSION__", "0").rstrip("L"))
    is_gnu = "__STRICT_ANSI__" not in predefined
    types: dict[str, str] = {**c_lexer._keyword_map, **{each.literal: each.tok_type for each in c_lexer._fixed_tokens}}
    types |= {f"__{word}{end}": type for word, type in _GNU_WORDS.items() for end in ("", "__")}
    types |= dict.fromkeys(BUILT_IN_TYPES if "__clang__" in predefined else (*BUILT_IN_TYPES, *_GCC_TYPES), "DOUBLE")
    types |= {"__label__": "LOCAL_LABEL", "__builtin_offsetof": "OFFSETOF", "_Alignof": "SIZEOF", "_BitInt": "_BITINT"}
    del types["offsetof"]
    if is_gnu:
        types |= {"asm": "ASM", "typeof": "TYPEOF"}
    if version > 201710:
        # Compilers took up these keywords one by one; before that, they were macros or free names.
        declared = _names_declared_as_keywords(tokens)
        types |= {word: type for word, type in c_lexer._c23_keywords.items() if word not in declared}
    types |= {word: types[plain] for word, plain in _RESPELLED.items()}
    if version < 199901:
        del types["restrict"]
        if not is_gnu:
            del types["inline"]
    return types


def _names_declared_as_keywords(tokens: Preprocessed) -> set[str]:
    major = int(tokens.predefined.get("__clang_major__") or tokens.predefined.get("__GNUC__", "0"))
    return set() if major >= (15 if "__clang__" in tokens.predefined else 13) else set(c_lexer._c23_keywords)


def lex(
    tokens: Preprocessed, ranges: Iterable[range], types: dict[str, str]
) -> tuple[list[c_lexer.Token], dict[int, list[Attribute]]]:
    """The tokens in these ranges, and the attributes before each. A token's `column` is its number in `tokens`."""
    words, partner = tokens.words, tokens.partner
    result = [c_lexer.Token("SEMI", ";", 0, 0, "")]  # So that every token has one before it.
    attributes: dict[int, list[Attribute]] = {}
    for span in ranges:
        resume = 0
        for index, word in enumerate(words[span.start : span.stop], span.start):
            if index < resume:
                continue
            if word in _MAY_BE_LIFTED:
                if word in _IGNORED:
                    continue
                if (opener := index + 1) in partner and (word != "[" or words[opener] == "["):
                    resume = partner[opener] + (2 if word == "[" else 1)
                    attributes.setdefault(len(result), []).extend(attributes_in(tokens, opener))
                    continue
            result.append(c_lexer.Token(types.get(word) or _type_of(word), _RESPELLED.get(word, word), 0, index, ""))
    return result, attributes


@lru_cache(maxsize=1 << 16)
def _type_of(word: str) -> str:
    """All numbers and characters pass as one kind of constant: `literals` reads them."""
    if is_identifier(word):
        return "ID"
    if len(word) > 1 and word[-1] == '"':
        return "STRING_LITERAL"
    return "CHAR_CONST" if len(word) > 1 or word.isdigit() else "STRAY"
