import pytest

from pathproof.facts.errors import UserError

SOURCE = """
    int adc_read(int channel); void fill(int *into);
    int mode;
    int sample(void) {
        int level = 0;
        mode = 1;
        if (adc_read(0) > 4095) return 1;
        if (mode != 1) return 2;
        fill(&level);
        if (level) return 3;
        return 0;
    }
"""


def analyse_with(analyse, tmp_path, contracts):
    (tmp_path / "board.toml").write_text(contracts)
    return analyse(SOURCE, criteria=("all-conditions",), rules=(tmp_path / "board.toml",)).result


def infeasible(result):
    return {each.steps[0].text for each in result.obligations if each.verdict == "infeasible"}


def test_a_contract_bounds_the_result_and_the_writes(analyse, tmp_path):
    assert infeasible(analyse(SOURCE, criteria=("all-conditions",)).result) == set()
    contracts = """
        [[contract]]
        names = "adc_read"
        range = [0, 4095]
        state = false
        callbacks = false
        [[contract]]
        names = "fill"
        arguments = "w"
    """
    result = analyse_with(analyse, tmp_path, contracts)
    assert infeasible(result) == {"adc_read(0) > 4095", "mode != 1"}
    assert [each.slug for each in result.notices] == ["trusted-contracts"]


def test_a_name_alone_promises_nothing_of_what_is_handed_over(analyse, tmp_path):
    assert "level" not in infeasible(analyse_with(analyse, tmp_path, '[[contract]]\nnames = "adc_read fill"'))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("range = [5, 1]", "`range` cannot be"),
        ('arguments = "x"', "`arguments` cannot be"),
        ("result = true", "`result` cannot be"),
        ("rang = [0, 1]", "unknown key `rang`"),
    ],
)
def test_a_bad_contract_is_refused_with_its_line(analyse, tmp_path, line, cause):
    with pytest.raises(UserError) as raised:
        analyse_with(analyse, tmp_path, f'[[contract]]\nnames = "fill"\n{line}\n')
    assert (raised.value.slug, raised.value.line) == ("bad-contract", 3)
    assert cause in raised.value.cause


def test_a_stubbed_library_function_keeps_no_contract(analyse):
    source = "#include <stdio.h>\nint wide(void) { if (getchar() > 255) return 1; return 0; }"
    assert infeasible(analyse(source, criteria=("all-conditions",)).result) == {"getchar() > 255"}
    assert infeasible(analyse(source, criteria=("all-conditions",), stubs=("getchar",)).result) == set()
