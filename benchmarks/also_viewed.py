"""also-viewed, from a log on disk to top-20 lists in Parquet."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.click_log import AS_OF, write_log
from benchmarks.race import Command, Track, footfall, peer

VIEWS = 20_000_000


def click_log(track: Track, views: int) -> Path:
    return track.generated(f"clicks-{views}", partial(write_log, views=views))


def also_viewed(log: Path, result: Path, *options: object) -> Command:
    columns = ["--time", 1, "--visitor", 2, "--item", "{5}{4}"]
    return footfall("also-viewed", log, *columns, "--as-of", AS_OF, "-o", result, *options)


def check_agreement(ours: Path, theirs: Path, tolerance: float) -> None:
    """The same score at every rank, and the same item wherever no tie could have moved it."""
    files = [f"{path}/*.parquet" if path.is_dir() else str(path) for path in (ours, theirs)]
    ((rows, differing),) = duckdb.execute(
        """
        WITH ours AS (
            SELECT *, least(coalesce(lag(score) OVER list - score, 1),
                            coalesce(score - lead(score) OVER list, 0)) AS gap
            FROM read_parquet($1) WINDOW list AS (PARTITION BY item ORDER BY rank)
        )
        SELECT count(*), count(*) FILTER (
            coalesce(abs(a.score - b.score) > $3 * a.score, true)
            OR (a.related != b.related AND gap > 2 * $3 * a.score))
        FROM ours a FULL JOIN read_parquet($2) b USING (item, rank)
        """,
        [*files, tolerance],
    ).fetchall()
    if differing or not rows:
        raise SystemExit(f"{theirs.name} differs from Footfall in {differing:,} of {rows:,} rows.")
    print(f"{theirs.name} agrees with Footfall on {rows:,} rows.")


def on_one_machine(track: Track) -> None:
    views = track.sized(VIEWS)
    log = click_log(track, views)
    daily, unsorted = log / "daily", log / "unsorted"
    ours, shuffled, sql, sparse = (
        track.folder / f"{name}.parquet" for name in ("lists", "unsorted", "duckdb", "similaripy")
    )
    track.measure(also_viewed(daily, ours))  # Compiles, and brings the log into the page cache.
    track.race(
        f"also-viewed, {views:,} views in 90 daily files",
        {
            "Footfall": also_viewed(daily, ours),
            "Footfall, the same rows in one unsorted file": also_viewed(unsorted, shuffled),
            "Polars with similaripy": peer("polars_similaripy", daily, AS_OF, sparse),
            "DuckDB SQL": peer("duckdb_sql", daily, AS_OF, sql),
            "DuckDB only scanning the files": peer("duckdb_scan", daily),
        },
    )
    print()
    check_agreement(ours, shuffled, 0)
    check_agreement(ours, sql, 1e-7)
    check_agreement(ours, sparse, 1e-3)  # It adds in 32-bit floats.


def on_spark(track: Track) -> None:
    views, master = track.sized(VIEWS), "local[*]"
    log, ours, sql = (
        click_log(track, views) / "daily",
        track.folder / "lists",
        track.folder / "spark",
    )
    track.measure(also_viewed(log, ours))
    track.race(
        f"also-viewed on Spark ({master}), {views:,} views",
        {
            "Footfall": also_viewed(log, ours, "--master", master),
            "Spark SQL": peer("spark_sql", master, log, AS_OF, sql),
        },
    )
    print()
    check_agreement(ours, sql, 1e-7)


def past_memory(track: Track) -> None:
    commands = {
        f"{views:,} views": also_viewed(
            click_log(track, views) / "daily", track.folder / "lists.parquet", "--memory", "2GB"
        )
        for views in (track.sized(VIEWS), track.sized(10 * VIEWS))
    }
    track.measure(next(iter(commands.values())))
    track.race("also-viewed with `--memory 2GB`", commands)


def start_up(track: Track) -> None:
    small = also_viewed(click_log(track, 2000) / "unsorted", track.folder / "small.csv")
    track.measure(small)
    track.race("Start-up", {"`footfall --help`": footfall("--help"), "A log of 2,000 views": small})
    with TemporaryDirectory() as empty, TemporaryDirectory() as filled:
        runs = {
            "Its first run, with nothing compiled": (empty, small),
            "`footfall compile`": (filled, footfall("compile")),
            "Its first run after that": (filled, small),
        }
        print()
        for title, (cache, command) in runs.items():
            seconds, _ = track.measure(["env", f"NUMBA_CACHE_DIR={cache}", *command])
            print(f"{title}: {seconds:.1f} s")
