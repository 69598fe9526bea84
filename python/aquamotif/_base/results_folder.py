"""A folder of results, whose ``summary.json`` says which of its files aquamotif wrote."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from aquamotif._base import files
from aquamotif._base.threads import meanwhile

MANIFEST = "summary.json"

Writer = Callable[[Path], object]
"""Writes one file to the path that it is given."""


class ResultsFolder:
    """A folder as it is now. It need not exist yet."""

    def __init__(self, path: files.PathLike) -> None:
        self.path = Path(path).expanduser()
        self._checksums = _read_manifest(self.path / MANIFEST)

    def lists(self, file: Path) -> bool:
        """Return whether a run wrote a file of this name here."""
        return file.name in self._checksums

    def is_as_written(self, file: Path) -> bool:
        """Return whether a run wrote this file, and nobody has changed it since."""
        if not self.lists(file) or not file.is_file():
            return False
        checksum = self._checksums[file.name]
        return checksum is None or checksum == _checksum(file)

    def check(self, names: Iterable[str], inputs: Collection[Path]) -> None:
        """Refuse the folder unless files of these names can be written to it without harm."""
        files.check_writable(self.path)
        for name in (*names, MANIFEST):
            files.check_replaceable(self.path / name, self.is_as_written, inputs)

    def is_all_ours(self, inputs: Collection[Path]) -> bool:
        """Return whether any file could be written here without harm."""
        files.check_writable(self.path)
        present = list(self.path.iterdir()) if self.path.is_dir() else []
        return all(
            self.is_as_written(file) and not files.is_among(file, inputs) for file in present
        )

    def write(
        self, writers: Mapping[str, Writer], summary: Mapping[str, Any], inputs: Collection[Path]
    ) -> None:
        """Replace the earlier results, so that none outlives its report.

        The first file is written beside all the others, so it should be the slowest.
        """
        self.check(writers, inputs)
        earlier = [self.path / name for name in self._checksums]
        outdated = [
            file.name
            for file in earlier
            if file.name not in writers
            and self.is_as_written(file)
            and not files.is_among(file, inputs)
        ]
        with files.staged(self.path, outdated) as scratch:
            first, *others = writers
            with meanwhile(lambda: [writers[name](scratch / name) for name in others]):
                writers[first](scratch / first)
            checksums = {name: _checksum(scratch / name) for name in sorted(writers)}
            manifest = {**summary, "files": list(checksums), "sha256": checksums}
            text = json.dumps(manifest, indent=1, default=str)
            (scratch / MANIFEST).write_text(text, encoding="utf-8")


def _checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _read_manifest(path: Path) -> dict[str, str | None]:
    """Return the files that a manifest lists, with their checksums where it has them."""
    try:
        manifest = json.loads(path.read_bytes())
        if "aquamotif" not in manifest:
            return {}
        # Release 0.1 wrote no checksums.
        checksums = manifest.get("sha256", {})
        names = [name for name in manifest["files"] if name == Path(name).name]
        return {name: checksums.get(name) for name in (*names, MANIFEST)}
    except (AttributeError, LookupError, OSError, RecursionError, TypeError, ValueError):
        return {}
