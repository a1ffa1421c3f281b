"""An argument parser whose complaints are pathproof's own messages, and the help of the bare command."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from textwrap import dedent, indent
from typing import NoReturn

from pathproof.facts.errors import UserError
from pathproof.wording import did_you_mean

_EXAMPLES = """
    pathproof analyze src/ -- -Iinclude     what can no test of these files cover, and why?
    pathproof analyze -p build              the same, with the flags in build/compile_commands.json
    pathproof run -- make test              coverage, with the infeasible obligations set aside
    pathproof report --format html -o html  the same, as pages to browse
    pathproof COMMAND --help                the options of one command
"""


class Parser(ArgumentParser):
    def __init__(self, name: str, summary: str, examples: str) -> None:
        super().__init__(
            name,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog="examples:\n" + indent(dedent(examples).strip(), "  "),
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    def read(self, words: list[str]) -> Namespace:
        end = words.index("--") if "--" in words else len(words)
        arguments, unknown = self.parse_known_intermixed_args(words[:end], Namespace(rest=words[end + 1 :]))
        if unknown:
            if unknown[0].startswith(("-I", "-D", "-U", "-std=", "-O", "-W", "-f", "-m", "-i")):
                remedy = f"compiler flags go last, after `--`: {self.prog} SOURCES -- {unknown[0]}"
            else:
                remedy = did_you_mean(unknown[0], self._option_string_actions, self._see_help)
            raise UserError("usage", f"`{self.prog}` does not take `{unknown[0]}`", remedy)
        return arguments

    def error(self, message: str) -> NoReturn:
        raise UserError("usage", message, self._see_help)

    @property
    def _see_help(self) -> str:
        return f"see `{self.prog} --help`"


def answer_without_command(words: list[str], commands: dict[str, str]) -> int:
    if words and not words[0].startswith("-") and words[0] != "help":
        otherwise = f"try `pathproof analyze {words[0]}`" if words[0].endswith(".c") else "see `pathproof --help`"
        raise UserError("usage", f"there is no command `{words[0]}`", did_you_mean(words[0], commands, otherwise))
    parser = Parser("pathproof", "proves which test obligations of a C program no input can cover", _EXAMPLES)
    parser.usage = "pathproof COMMAND [OPTIONS]"
    listing = "\n".join(f"{name:9}{summary}" for name, summary in commands.items())
    parser.add_argument_group("commands", listing)
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    if parser.read([] if words == ["help"] else words).version:
        from importlib.metadata import version

        print("pathproof", version("pathproof"))
    else:
        parser.print_help()
    return 0
