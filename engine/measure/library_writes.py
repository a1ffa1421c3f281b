"""Which bytes a function without probes may have written, so that their last definitions can be forgotten."""

from collections.abc import Iterator, Sequence

from pathproof.facts.ir import Address, Call
from pathproof.facts.library import contract_for

# Where and how much, in C, once the call has returned. {0} is the first argument, and {r} the result.
_EXTENTS = {
    "memcpy memmove mempcpy memset strncpy stpncpy strxfrm": ("{0}", "{2}"),
    "bzero explicit_bzero": ("{0}", "{1}"),
    "wmemset wmemcpy wmemmove wcsncpy": ("{0}", "{2} * sizeof(L'x')"),
    "strcpy stpcpy strlcpy strlcat strncat": ("{0}", "__pp_length({0}) + 1"),
    "strcat": ("{0} + __pp_length({0}) - __pp_length({1})", "__pp_length({1}) + 1"),
    "sprintf vsprintf": ("{0}", "{r} + 1"),
    "snprintf vsnprintf strftime": ("{0}", "{r} < {1} ? {r} + 1 : {1}"),
    "fgets fgets_unlocked getcwd strdup strndup": ("{r}", "__pp_length({r}) + 1"),
    "fread fread_unlocked": ("{0}", "({r} + ({r} < {2})) * {1} - ({r} < {2})"),
    "read pread pread64 recv readlink": ("{1}", "{r}"),
    "qsort qsort_r": ("{0}", "{1} * {2}"),
    "malloc valloc alloca": ("{r}", "{0}"),
    "calloc": ("{r}", "{0} * {1}"),
    "realloc aligned_alloc memalign mmap mmap64": ("{r}", "{1}"),
    "reallocarray": ("{r}", "{1} * {2}"),
}
_EXTENT_OF = {name: extent for names, extent in _EXTENTS.items() for name in names.split()}
_WITHOUT_RESULT = {"bzero", "explicit_bzero", "qsort", "qsort_r"}


def _library_name(call: Call) -> str:
    return call.callee.symbol.name.removeprefix("__builtin_") if isinstance(call.callee, Address) else ""


def has_result(call: Call) -> bool | None:
    """None if that is not known."""
    assert call.site
    if call.site.has_result is None and (name := _library_name(call)) in _EXTENT_OF:
        return name not in _WITHOUT_RESULT
    return call.site.has_result


def is_allocation(call: Call, hosted: bool) -> bool:
    contract = contract_for(call.callee.symbol, call, hosted) if isinstance(call.callee, Address) else None
    return contract is not None and contract.result == "fresh"


def written_extents(call: Call, hosted: bool, arguments: Sequence[str], result: str) -> Iterator[tuple[str, str]]:
    """`arguments` and `result` are C for their values as addresses or sizes."""
    assert call.site
    if extent := _EXTENT_OF.get(_library_name(call)):
        text = " ".join(extent)
        is_library = (has_result(call) or "{r}" not in text) and all(
            position < len(arguments) and call.arguments[position].type.is_ordered
            for position in range(3)
            if f"{{{position}}}" in text
        )
        if is_library:
            yield extent[0].format(*arguments, r=result), extent[1].format(*arguments, r=result)
            return
    contract = contract_for(call.callee.symbol, call, hosted) if isinstance(call.callee, Address) else None
    uses = contract.uses(call) if contract else "k" * len(arguments)
    for position, argument in enumerate(call.site.arguments):
        if argument.writable and (
            uses[position] in "wk" or (contract and contract.points and contract.points[0] == position)
        ):
            yield arguments[position], str(argument.writable)
