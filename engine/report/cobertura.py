"""Cobertura XML, as coverage-04.dtd gives it. A folder is a package and a file is a class."""

from pathlib import Path, PurePath
from typing import TextIO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pathproof.report.coverage import share
from pathproof.report.lines import Line, by_function, is_covered
from pathproof.wording import printable


def write_cobertura(files: dict[str, list[Line]], out: TextIO) -> None:
    from importlib.metadata import version  # Slow to import.

    packages: dict[str, dict[str, list[Line]]] = {}
    for file, lines in files.items():
        if required := [line for line in lines if line.is_required]:
            packages.setdefault(".".join(PurePath(file).parent.parts) or ".", {})[file] = required
    everything = [line for classes in packages.values() for lines in classes.values() for line in lines]
    counts = {name: str(count) for name, count in _counts(everything).items()}
    # The DTD requires a timestamp, and a real one would make every report differ.
    root = Element("coverage", _rates(everything) | counts, version=f"pathproof {version('pathproof')}", timestamp="0")
    SubElement(SubElement(root, "sources"), "source").text = printable(str(Path.cwd()))
    listed = SubElement(root, "packages")
    for name, classes in packages.items():
        rates = _rates([line for lines in classes.values() for line in lines])
        parent = SubElement(SubElement(listed, "package", rates, name=printable(name)), "classes")
        parent.extend(_class(file, lines) for file, lines in classes.items())
    indent(root)
    out.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n')


def _class(file: str, lines: list[Line]) -> Element:
    element = Element("class", _rates(lines), name=printable(file), filename=printable(file))
    methods = SubElement(element, "methods")
    for name, own in by_function(lines).items():
        SubElement(methods, "method", _rates(own), name=printable(name), signature="").append(_lines(own))
    element.append(_lines(lines))
    return element


def _lines(lines: list[Line]) -> Element:
    parent = Element("lines")
    for line in lines:
        element = SubElement(parent, "line", number=str(line.number), hits=str(int(line.is_hit)), branch="false")
        if branches := line.required_branches:
            taken = sum(map(is_covered, branches))
            whole_percent = max(100 * taken // len(branches), min(taken, 1))
            element.set("branch", "true")
            element.set("condition-coverage", f"{whole_percent}% ({taken}/{len(branches)})")
    return parent


def _counts(lines: list[Line]) -> dict[str, int]:
    branches = [each for line in lines for each in line.required_branches]
    return {
        "lines-covered": sum(line.is_hit for line in lines),
        "lines-valid": len(lines),
        "branches-covered": sum(map(is_covered, branches)),
        "branches-valid": len(branches),
    }


def _rates(lines: list[Line]) -> dict[str, str]:
    counts = _counts(lines)

    def rate(what: str) -> str:
        figure = share(counts[f"{what}-covered"], counts[f"{what}-valid"])
        return str(1.0 if figure is None else float(figure))

    return {"line-rate": rate("lines"), "branch-rate": rate("branches"), "complexity": "0"}
