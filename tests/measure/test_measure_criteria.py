from pathlib import Path

from soundness_programs import random_program

from pathproof.analysis import Analysis
from pathproof.cli.run import cheapest_probes
from pathproof.facts.compilation import Compilation
from pathproof.measure.evidence import Witness
from pathproof.measure.store import Probes
from pathproof.measure.table import plans_of
from pathproof.options import Options, built_in_criteria


def test_the_probes_that_run_picks_can_record_every_route(store, monkeypatch):
    monkeypatch.setattr(Analysis, "prove", lambda analysis, routes: {})
    chosen = {name: cheapest_probes(Options(criteria=(name,))) for name in built_in_criteria()}
    cheap = tuple(name for name, probes in chosen.items() if probes < Probes.ROUTES)
    source = Path("random.c").absolute()
    source.write_text(max((random_program(seed).text for seed in range(10)), key=len))
    compilations = [Compilation(source, Path.cwd(), ("gcc",))]
    analysis = Analysis(compilations, Options(criteria=cheap))
    witness = Witness(analysis.program, plans_of(analysis.program, compilations, store))
    needed = dict.fromkeys(cheap, Probes.NONE)
    for obligation in analysis.result.obligations:
        for evidence in map(witness.evidence, analysis.routes[obligation.id]):
            needed[obligation.criterion] = max(needed[obligation.criterion], evidence.needs)
    assert needed == {name: chosen[name] for name in cheap}
