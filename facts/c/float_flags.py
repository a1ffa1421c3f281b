"""Whether a compilation compares and stores floats as IEEE 754 says."""

import re

from pathproof.facts.c.tokens import Preprocessed
from pathproof.facts.compilation import Compilation

# Not every flag that loosens floats changes a macro, and a pragma or attribute can name one too.
_LOOSENING = re.compile(
    r"Ofast|fast-math|unsafe-math|finite-math|associative-math|reciprocal-math|no-honor-|approx-func|fp-model"
    r"|denormal-fp|single-precision-constant|fp-eval-method|fpmath=(?!sse\b)|no-sse|no-ieee"
)
_FLOAT_PRAGMAS = {"fp", "float_control", "FLOAT_CONST_DECIMAL64"}
_STRICT = {"__FLT_MANT_DIG__": "24", "__DBL_MANT_DIG__": "53", "__FINITE_MATH_ONLY__": "0"}


def has_strict_floats(compilation: Compilation, tokens: Preprocessed) -> bool:
    macros = tokens.predefined
    # Newer clangs define no __FLT_EVAL_METHOD__, so x87 is also told by the target.
    uses_x87 = ("__i386__" in macros or "__x86_64__" in macros) and "__SSE2_MATH__" not in macros
    if uses_x87 or macros.get("__FLT_EVAL_METHOD__", "0") not in ("0", "16") or _STRICT.items() - macros.items():
        return False
    pragmas = [word for _, words in tokens.pragmas for word in words]
    strings = (word for word in tokens.words if word[0] == '"') if _sets_options(tokens) else ()
    return _FLOAT_PRAGMAS.isdisjoint(pragmas) and not _LOOSENING.search(
        " ".join([*compilation.command, *pragmas, *strings])
    )


def _sets_options(tokens: Preprocessed) -> bool:
    return not {"optimize", "__optimize__", "target", "__target__"}.isdisjoint(tokens.words)
