"""The preprocessed text of a program, and a digest of all that reading it depends on."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

from pathproof.facts.compilation import Compilation
from pathproof.facts.compiler import preprocess

# The flag 3 marks a system header.
_USERS_FILE = re.compile(r'\n# \d+ "((?:\\.|[^"\\\n])*)"(?: [12])?(?=\n)')


class Sources:
    """The preprocessor sees any change of a header or of the compiler. It loses columns, so the files count too."""

    def __init__(self, compilations: Sequence[Compilation], jobs: int) -> None:
        with ThreadPoolExecutor(jobs) as pool:
            self.texts = list(pool.map(preprocess, compilations))
        digest = sha256()
        files: set[Path] = set()
        for compilation, text in zip(compilations, self.texts, strict=True):
            digest.update(sha256(text.encode(errors="surrogateescape")).digest())
            names = (re.sub(r"\\(.)", r"\1", name) for name in set(_USERS_FILE.findall(text)))
            files.update([compilation.file, *(compilation.directory / name for name in names)])
        for file in sorted(files):
            digest.update(content_digest(file))
        self.digest = digest.hexdigest()


def content_digest(file: Path) -> bytes:
    return sha256(file.read_bytes() if file.is_file() else b"").digest()
