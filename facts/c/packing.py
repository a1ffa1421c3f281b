"""Follows `#pragma pack`, and the other pragmas that change how records are laid out."""

from bisect import bisect_right


class Packing:
    def __init__(self, pragmas: list[tuple[int, list[str]]]) -> None:
        self._changes: list[int] = []  # Token numbers.
        self._packs: list[int | None] = [None]  # Before, between and after the changes.
        stack: list[int | None] = []
        for token, words in pragmas:
            if words[:1] not in (["pack"], ["ms_struct"], ["options"], ["scalar_storage_order"]):
                continue
            pack: int | None
            match [word for word in words if word not in ("(", ")", ",")]:
                case ["pack"]:
                    pack = None
                case ["pack", "pop"]:
                    pack = stack.pop() if stack else 0
                case ["pack", "push"]:
                    stack.append(pack := self._packs[-1])
                case ["pack", *push, amount] if amount in ("1", "2", "4", "8", "16") and push in ([], ["push"]):
                    stack += [self._packs[-1]] * len(push)
                    pack = int(amount)
                case _:
                    pack, stack = 0, []
            self._changes.append(token)
            self._packs.append(pack)

    def at(self, token: int) -> int | None:
        """The most that a member is aligned to. None is no limit, and 0 is not known."""
        return self._packs[bisect_right(self._changes, token)]
