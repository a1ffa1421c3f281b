"""Translates the patterns of `match` from ECMAScript's syntax, which Soufflé reads, to RE2's, which DuckDB reads."""

import re
import warnings

from pathproof.datalog.syntax import Constant, Term

_ESCAPE = r"\\[dDwWtnrfv\\.+*?()|\[\]{}^$/-]"
_PART = re.compile(
    rf"""\[\^?+(?:{_ESCAPE}|\\s|[^\\\[\]])+\] | {_ESCAPE} | \\[bBsS]
    | (?:[*+?]|\{{[0-9]{{1,3}}(?:,[0-9]{{0,3}})?\}})\??+(?![*+?{{]) | \((?:\?:|(?!\?)) | [^\\\[\]{{}}(*+?]""",
    re.VERBOSE,
)
# RE2's `.` takes a carriage return, and its `\s` leaves out the vertical tab.
_DIFFERENT = {".": r"[^\n\r]", r"\s": "[[:space:]]", r"\S": "[^[:space:]]"}


def translate_pattern(pattern: Term) -> Constant:
    if not isinstance(pattern, Constant) or not isinstance(pattern.value, str):
        raise pattern.place.unsupported("a 'match' pattern that is not a string literal", "write the pattern in place")
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern.value)
    except (re.error, OverflowError) as error:
        # Soufflé only warns, and then matches nothing.
        raise pattern.place.unsupported(f"a malformed regular expression ({error})", "fix the pattern") from None
    parts, position = [], 0
    while position < len(pattern.value):
        if not (part := _PART.match(pattern.value, position)):
            raise pattern.place.unsupported(
                f"'{pattern.value[position : position + 3]}' in a regular expression",
                "use classes, groups, alternatives and repetition, and escape literal brackets and braces",
            )
        position = part.end()
        if part[0].startswith("["):
            parts.append(re.sub(r"\\.", lambda escape: "[:space:]" if escape[0] == r"\s" else escape[0], part[0]))
        else:
            parts.append(_DIFFERENT.get(part[0], part[0]))
    return Constant("".join(parts), pattern.place)
