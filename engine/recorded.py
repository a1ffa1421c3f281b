"""The program as the store recorded it."""

from pathproof.facts.compilation import Compilation, display_path
from pathproof.measure.store import Store
from pathproof.settings import Settings


def recorded_compilations(store: Store, settings: Settings) -> list[Compilation]:
    """What `pathproof run` built, less what the settings exclude."""
    return [each for each in store.compilations() if not settings.scope.excludes(display_path(each.file))]
