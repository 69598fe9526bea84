"""The ``aquamotif`` command. It imports the library only once a command needs it."""

import argparse
import atexit
import gc
import os
import shlex
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import aquamotif as am
from aquamotif._base.checks import listed
from aquamotif._base.errors import Option
from aquamotif.studies.registry import STUDIES

_READING: dict[str, dict[str, Any]] = {
    "meter": {
        "metavar": "COLUMN",
        "action": "append",
        "help": "the column of meter ids, by name or position from 0; again if several make an id",
    },
    "time": {
        "metavar": "COLUMN",
        "action": "append",
        "help": "the column of times; twice for a date and a time of day",
    },
    "value": {
        "metavar": "COLUMN",
        "action": "append",
        "help": "the column of values; again for each further meter",
    },
    "ignore": {
        "metavar": "COLUMN",
        "action": "append",
        "help": "a column that is no meter; '' says that all doubtful ones are",
    },
    "multiplier": {"metavar": "COLUMN", "help": "the column by which the values are multiplied"},
    "kind": {"choices": ["register", "volume", "flow"], "help": "what the values are"},
    "unit": {"help": "such as L, m3, kgal or L/s"},
    "timezone": {"metavar": "ZONE", "help": "such as Europe/Madrid"},
    "country": {
        "metavar": "CODE",
        "help": "such as IT or ES-VC: for holidays, seasons, and the local clock of stamps in UTC",
    },
    "dayfirst": {
        "action": argparse.BooleanOptionalAction,
        "help": "whether 01/02/2024 is in February",
    },
    "stamps": {"choices": ["start", "end"], "help": "which end of its interval a stamp marks"},
    "interval": {"metavar": "STEP", "help": "the step of the grid, such as 15min, hour or day"},
    "role": {"choices": ["customer", "zone"], "help": "whose water the meters measure"},
    "absent": {
        "choices": ["gap", "zero", "carried", "held", "sampled"],
        "help": "what a row that is left out means",
    },
    "repeats": {
        "choices": ["missing", "sum", "last"],
        "help": "what different values under one time become",
    },
    "where": {"metavar": "COLUMN=VALUE", "action": "append", "help": "keep only such rows"},
    "missing": {"metavar": "MARKER", "action": "append", "help": "a further marker for no value"},
    "decimal": {
        "choices": [".", ",", "either"],
        "metavar": "MARK",
        "help": "the decimal mark: '.', ',' or either",
    },
    "separator": {"metavar": "CHARACTER", "help": r"between cells; \t for a tab"},
    "encoding": {"help": "of a text file, such as cp1250"},
    "sheet": {"help": "the one sheet of a workbook to read"},
    "n_jobs": {"type": int, "metavar": "N", "help": "threads; by default one for each core"},
}


_MOST_IN_MEMORY = 60_000_000
"""Past about so many readings, some 2 GB in memory, the input is streamed."""
_LIBRARIES_OF_A_REPORT = (
    "sklearn.ensemble",
    "matplotlib.figure",
    "matplotlib.backends.backend_agg",
)
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""Python's own 700 make it go through the libraries' objects again and again, for a fifth of a run."""
_SWITCH_SECONDS = 0.0005
"""How long a thread that is back from a kernel waits for the GIL."""


def _studies(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if unknown := set(names) - set(STUDIES):
        raise argparse.ArgumentTypeError(f"{min(unknown)!r} is not one of {', '.join(STUDIES)}")
    return names


def _threshold(text: str) -> tuple[str, float]:
    name, _, number = text.partition("=")
    try:
        return name.strip().replace("-", "_"), float(number)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected NAME=NUMBER, not {text!r}") from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="aquamotif", description="Consumption patterns from water meter exports."
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(run: Any, purpose: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            run.__name__.strip("_"), help=purpose, description=purpose.capitalize() + "."
        )
        sub.set_defaults(run=run)
        return sub

    analyze = command(_analyze, "write a report on a meter export")
    demo = command(_demo, "write a report on a generated town")
    inspect = command(_inspect, "show how an export is read, and how good its data are")
    forecast = command(_forecast, "write a forecast of each meter or zone, and a picture of it")
    forecast.add_argument("--horizon", default="7D", metavar="SPAN", help="by default: 7D")
    forecast.add_argument(
        "--holidays",
        type=lambda text: text.split(","),
        metavar="DATE,DATE",
        help="more days off, such as 2024-11-03",
    )
    forecast.add_argument(
        "--total", action="store_true", help="forecast only the sum of the meters"
    )
    forecast.add_argument(
        "-o", "--output", default="forecast", metavar="FOLDER", help="by default: forecast"
    )
    assign = command(_assign, "label other meters or days by a saved study")
    assign.add_argument("model", metavar="MODEL", help="such as results/segments.json")
    assign.add_argument(
        "-o", "--output", metavar="FILE", help="a CSV file; by default the table is printed"
    )
    analyze.add_argument(
        "--attributes",
        metavar="FILE",
        help="a table of meters with their class, district and the like",
    )
    analyze.add_argument(
        "--only", metavar="ATTRIBUTE=VALUE", action="append", help="analyse only such meters"
    )
    analyze.add_argument(
        "--inflow", metavar="METER", help="the meter through which the others are supplied"
    )
    analyze.add_argument(
        "--previous", metavar="FOLDER", help="an earlier run's results; it may be the output folder"
    )
    analyze.add_argument(
        "--price", type=float, help="of a cubic metre, or of 1,000 gallons, for the water lost"
    )
    analyze.add_argument(
        "--threshold",
        type=_threshold,
        action="append",
        default=[],
        metavar="NAME=NUMBER",
        help="of the alerts, such as leak_hours=48",
    )
    for sub in analyze, forecast:
        sub.add_argument(
            "--weather", metavar="FILE", help="a table by time with temperature, rain or both"
        )
    for sub in analyze, demo, forecast:
        sub.add_argument("--seed", type=int, default=0, help="by default: 0")
    for sub in analyze, forecast, assign:
        sub.add_argument(
            "--stream",
            action=argparse.BooleanOptionalAction,
            help="read a block of meters at a time; by default if the input is large",
        )
        sub.add_argument(
            "--scheduler", metavar="ADDRESS", help="read on the Dask cluster at this address"
        )
    for sub in analyze, demo:
        sub.add_argument(
            "--studies",
            type=_studies,
            metavar="A,B",
            help=f"run only these, of {', '.join(STUDIES)}",
        )
        sub.add_argument(
            "--skip", type=_studies, default=(), metavar="A,B", help="leave these studies out"
        )
        sub.add_argument(
            "-o", "--output", default="results", metavar="FOLDER", help="by default: results"
        )
    demo.add_argument("--country", **_READING["country"])
    demo.add_argument("--meters", type=int, default=728, metavar="N", help="by default: 728")
    for sub in analyze, forecast, inspect, assign:
        sub.add_argument(
            "files", nargs="+", metavar="FILE", help="CSV, Excel or Parquet files, or a folder"
        )
        group = sub.add_argument_group(
            "reading", "Each is worked out from the data where the data decide it."
        )
        for name, settings in _READING.items():
            group.add_argument("--" + name.replace("_", "-"), **settings)
    return parser


def _source(arguments: argparse.Namespace) -> tuple[Any, dict[str, Any]]:
    options = {name: given for name in _READING if (given := getattr(arguments, name)) is not None}
    if options.get("separator") == r"\t":
        options["separator"] = "\t"
    options["where"] = _conditions(options.get("where"))
    return arguments.files[0] if len(arguments.files) == 1 else arguments.files, options


def _conditions(texts: list[str] | None) -> dict[str, list[str]] | None:
    conditions: dict[str, list[str]] = {}
    for text in texts or ():
        column, equals, value = text.partition("=")
        if not equals:
            raise am.InputError(f"expected NAME=VALUE, not {text!r}")
        conditions.setdefault(column, []).append(value)
    return conditions or None


@contextmanager
def _readings(arguments: argparse.Namespace, modules: Sequence[str] = ()) -> Iterator[Any]:
    """Read the source, and meanwhile import some modules that will be needed."""
    from aquamotif._base.threads import meanwhile
    from aquamotif.io.sources.files import estimate_readings

    source, options = _source(arguments)
    if arguments.scheduler:
        try:
            from distributed import Client
        except ImportError:
            raise am.InputError("--scheduler needs Dask: pip install 'aquamotif[dask]'") from None
        with Client(arguments.scheduler, set_as_default=False) as client:
            yield am.summarize(source, client, **options)
        return
    stream = arguments.stream
    if stream is None:
        stream = estimate_readings(source) > _MOST_IN_MEMORY
    if stream:
        yield am.summarize(source, **options)
        return
    # Two threads must not import the same library, so the reader's own come first.
    read_meters = am.read_meters
    with meanwhile(lambda: list(map(import_module, modules)), arguments.n_jobs):
        readings = read_meters(source, **options)
    yield readings


def _chosen_studies(arguments: argparse.Namespace) -> list[str]:
    return [name for name in arguments.studies or STUDIES if name not in arguments.skip]


def _inputs(*sources: str | None) -> list[Path]:
    from aquamotif.io.sources.files import paths_read

    return list(paths_read(list(sources)))


def _check_results(
    arguments: argparse.Namespace, inputs: list[Path], with_attributes: bool
) -> None:
    """Refuse the output folder now, and not after minutes of work."""
    from aquamotif._base.results_folder import ResultsFolder

    folder = ResultsFolder(arguments.output)
    # The names of the files take every study's imports, which can otherwise wait.
    if not folder.is_all_ours(inputs):
        from aquamotif.studies.analysis import file_names

        folder.check(file_names(_chosen_studies(arguments), with_attributes), inputs)


def _print_findings(sentences: Iterable[str]) -> None:
    for line in sentences:
        print(textwrap.fill(_printable(line), 100, initial_indent="- ", subsequent_indent="  "))


def _report(readings: Any, arguments: argparse.Namespace, **options: Any) -> None:
    studies = _chosen_studies(arguments) if arguments.studies or arguments.skip else None
    analysis = am.analyze(
        readings, studies=studies, country=arguments.country, random_state=arguments.seed, **options
    )
    path = analysis.write(arguments.output)
    _print_findings(analysis.findings())
    _print_findings(f"Not run, {name}: {why}." for name, why in analysis.skipped.items())
    print(f"Wrote {path}")


def _analyze(arguments: argparse.Namespace) -> None:
    thresholds = dict(arguments.threshold)
    if thresholds:
        from aquamotif.studies.alerts.kinds import default_thresholds, with_changes

        with_changes(default_thresholds(), thresholds)
    only = _conditions(arguments.only)
    inputs = _inputs(*arguments.files, arguments.attributes, arguments.weather)
    _check_results(arguments, inputs, arguments.attributes is not None)
    with _readings(arguments, _LIBRARIES_OF_A_REPORT) as readings:
        _report(
            readings,
            arguments,
            attributes=arguments.attributes,
            weather=arguments.weather,
            previous=arguments.previous,
            price=arguments.price,
            only=only,
            inflow=arguments.inflow,
            n_jobs=arguments.n_jobs,
            **thresholds,
        )


def _forecast(arguments: argparse.Namespace) -> None:
    from aquamotif._base.results_folder import ResultsFolder
    from aquamotif.report.writing import write_plainly
    from aquamotif.studies.forecast import section
    from aquamotif.studies.inflow import find_inflow

    inputs = _inputs(*arguments.files, arguments.weather)
    folder = ResultsFolder(arguments.output)
    folder.check([section.FORECAST_FILE, section.BACKTEST_FILE, section.PICTURE_FILE], inputs)
    names = "horizon", "weather", "country", "holidays", "n_jobs"
    options = {name: getattr(arguments, name) for name in names}
    with _readings(arguments) as readings:
        series = [] if arguments.total else [readings]
        if arguments.total or (readings.role == "customer" and len(readings) > 1):
            # An inflow holds the water of the others, and must not be added to it.
            inflow = find_inflow(readings)
            summed = readings if inflow is None else readings.select(readings.meters.drop(inflow))
            series.insert(0, summed.total())
        studies = [am.forecast(own, random_state=arguments.seed, **options) for own in series]
    joined = section.joined_section(*studies)
    write_plainly(joined, section.PICTURE_FILE, folder, inputs)
    _print_findings(joined.findings)
    print(f"Wrote {folder.path / section.FORECAST_FILE}")


def _demo(arguments: argparse.Namespace) -> None:
    _check_results(arguments, [], with_attributes=True)
    town = am.datasets.make_town(arguments.meters, seed=arguments.seed)
    _report(town.readings, arguments, attributes=town.meters[["kind", "occupants", "district"]])


def _assign(arguments: argparse.Namespace) -> None:
    from aquamotif._base import files
    from aquamotif._base.spreadsheets import CSV_ENCODING, csv_text
    from aquamotif._base.threads import limited_to

    def is_labels(path: Path) -> bool:
        return files.start_of(path).splitlines()[0].endswith(b",nearest,distance,reason")

    inputs = _inputs(arguments.model, *arguments.files)
    if arguments.output:
        target = Path(arguments.output).expanduser()
        files.check_writable(target.parent)
        files.check_replaceable(target, is_labels, inputs)
    study = am.load(arguments.model)
    if not hasattr(study, "classify"):
        raise am.InputError(f"{arguments.model} is a summary of readings, and no saved study")
    with limited_to(arguments.n_jobs), _readings(arguments) as readings:
        text = csv_text(study.classify(readings))
    if arguments.output:
        marked = text.encode(CSV_ENCODING).decode()
        print(f"Wrote {files.write_text(target, marked, is_labels, inputs)}")
    else:
        # The table is data, so it is the same UTF-8 as the file would be.
        _set_up_output(encoding="utf-8")
        print(text, end="")


def _set_up_output(**settings: str) -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(**settings)


def _inspect(arguments: argparse.Namespace) -> None:
    from aquamotif.io.inspection import inspect

    source, options = _source(arguments)
    print(inspect(source, **options))


def _as_flag(option: Option) -> str:
    """Spell an option as it is typed on the command line."""
    name = option.name.replace("_", "-")
    if option.value is None or option.value is True:
        return f"--{name}"
    if option.value is False:
        return f"--no-{name}"
    if isinstance(option.value, dict):
        values = [
            f"{column}={one}" for column, kept in option.value.items() for one in listed(kept)
        ]
    else:
        values = listed(option.value)
    return " ".join(f"--{name} {shlex.quote(str(value))}" for value in values)


def _tune_process() -> None:
    """Set what only a program, and no library, may set."""
    from aquamotif._base import forks

    forks.allow()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    sys.setswitchinterval(_SWITCH_SECONDS)
    # The matrices are small, and idle BLAS threads spin on the cores that the kernels need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if argv is None:
        _tune_process()
    parser = _parser()
    arguments = parser.parse_args(argv)
    if arguments.version:
        print(f"aquamotif {am.__version__}")
        return 0
    if "run" not in arguments:
        parser.print_help()
        return 2
    # Two ids that the console cannot show must still look different.
    _set_up_output(errors="backslashreplace")
    try:
        arguments.run(arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except am.InputError as error:
        return _fail(error.message(_as_flag))
    except OSError as error:
        return _fail(f"{error.filename or 'writing'}: {error.strerror or error}")
    except MemoryError:
        return _fail("out of memory; read fewer meters, or pass a longer --interval")
    return 0


def _printable(text: str) -> str:
    """Keep control characters in a file from reaching the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _fail(message: str, status: int = 1) -> int:
    print(f"aquamotif: {_printable(message)}", file=sys.stderr)
    return status
