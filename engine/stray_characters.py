"""Names what editors and word processors put into a file, where a parser has stumbled over it."""

import unicodedata

NOT_UTF8 = "this is not UTF-8 text", "save the file as UTF-8"


def is_undecoded(text: str) -> bool:
    """Whether it holds bytes that `surrogateescape` kept."""
    return any("\udc80" <= each <= "\udcff" for each in text)


def explain_character(character: str) -> tuple[str, str] | None:
    """A cause and a remedy, unless it is ASCII. UTF-16 shows by its NULs."""
    if character in ("\0", "\N{REPLACEMENT CHARACTER}") or is_undecoded(character):
        return NOT_UTF8
    if character.isascii():
        return None
    name = f"U+{ord(character):04X} {unicodedata.name(character, '').lower()}".strip()
    if unicodedata.category(character) in ("Pi", "Pf"):
        return f"unexpected {name}", 'write a straight quote: "'
    return f"unexpected {name}", "retype it; outside strings and comments, only ASCII is read"


def explain_stray(text: str, line: int, column: int) -> tuple[str, str] | None:
    return explain_character("".join(text.split("\n")[line - 1 : line])[column - 1 : column])
