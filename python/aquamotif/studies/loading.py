"""Opening a saved study or summary."""

from pathlib import Path
from typing import Any

from aquamotif._base import storage
from aquamotif._base.errors import InputError
from aquamotif._base.files import PathLike
from aquamotif.io.sources.table import reading
from aquamotif.io.stream.summary import open_summary
from aquamotif.studies.grouping.migration import from_format_1
from aquamotif.studies.grouping.model import FORMAT, VERSION
from aquamotif.studies.registry import STUDIES, declared
from aquamotif.studies.summarizing import NEEDS


def load(path: PathLike) -> Any:
    """Open a study or a summary that its ``save`` wrote.

    Raises
    ------
    InputError
        If the file is not a saved study, is damaged, or comes from a newer release.
    """
    if not isinstance(path, str | Path):
        raise InputError(f"load takes a path, not {type(path).__name__}")
    with reading(str(path)), Path(path).expanduser().open("rb") as file:
        text = file.read(4)
        if text == b"PAR1":
            return open_summary(Path(path).expanduser(), NEEDS)
        version, content = storage.loads(text + file.read(), str(path), FORMAT, VERSION)
    models = [declared(name).model for name in STUDIES]
    by_name = {model.__name__: model for model in models if model}
    try:
        model: Any = by_name[content.pop("study")]
        study = model(**(from_format_1(content, model.noun) if version == 1 else content))
        if study.is_whole():
            return study
    except (AttributeError, LookupError, TypeError, ValueError):
        pass
    raise InputError(f"{path} is damaged: it does not hold a whole study")
