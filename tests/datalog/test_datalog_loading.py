import pytest

from pathproof.datalog import Column, Program
from pathproof.facts.errors import UserError


def test_declarations_carry_types_docs_and_directions(load):
    relations = load("""
        .type Name <: symbol
        /**
         * Who calls whom.
         * Over-approximate.
         */
        .decl calls(Caller: Name, Depth: number)
        .input calls
        /* Not a doc comment. */
        .decl done()
        .output done
    """).relations
    calls, done = relations["calls"], relations["done"]
    assert calls.columns == (Column("Caller", "Name", "symbol"), Column("Depth", "number", "number"))
    assert (calls.doc, calls.is_input, calls.is_output) == ("Who calls whom.\nOver-approximate.", True, False)
    assert (done.doc, done.is_input, done.is_output) == ("", False, True)


@pytest.mark.parametrize("once", [".once", "#pragma once"])
def test_includes_are_found_beside_the_file_then_in_the_include_folders(tmp_path, once):
    library = tmp_path / "library"
    library.mkdir()
    (library / "near.dl").write_text(".decl shadowed()")
    (library / "far.dl").write_text(f"{once}\n.decl far()")
    (tmp_path / "near.dl").write_text('.include "far.dl"\n.decl near()')
    (tmp_path / "main.dl").write_text('#include "near.dl"\n#include "far.dl"\n')
    program = Program.load([tmp_path / "main.dl", library / "far.dl"], [library])
    assert list(program.relations) == ["far", "near"]


def test_an_error_in_an_included_file_points_there(tmp_path, load):
    (tmp_path / "part.dl").write_text("\n  absent(1).")
    with pytest.raises(UserError, match=r"part\.dl:2:3: error: there is no relation 'absent'"):
        load('#include "part.dl"')


def test_a_missing_file_is_a_user_error(tmp_path):
    with pytest.raises(UserError, match=r"absent\.dl: error: cannot read"):
        Program.load([tmp_path / "absent.dl"])


def test_an_empty_file_is_a_program(load):
    assert load("// Nothing yet.").relations == {}
