"""Runs recordfs and each peer in turn, and prints how many times as fast recordfs is."""

import argparse
import dataclasses
import statistics
import sys
from pathlib import Path

from chart import draw
from cores import report_caps
from data import Data
from mixing import report_mixing
from rows import ROWS, Row, against_release


@dataclasses.dataclass
class Result:
    row: Row
    ours: list[float]
    theirs: list[float]

    def ratios(self) -> tuple[float, float, float]:
        """The lowest, the median and the highest of the rounds."""
        each = [theirs / ours for ours, theirs in zip(self.ours, self.theirs, strict=True)]
        return min(each), statistics.median(each), max(each)

    def is_short(self) -> bool:
        return self.ratios()[1] < (self.row.target or 0)


def measure(row: Row, data: Data, rounds: int) -> Result:
    result = Result(row, [], [])
    for _ in range(min(rounds, row.most_rounds)):
        result.ours.append(row.ours(data))
        result.theirs.append(row.theirs(data))
    return result


def rounded(value: float) -> str:
    return f"{float(f'{value:.3g}' if value >= 1 else f'{value:.2g}'):g}"


def table_line(result: Result) -> str:
    low, median, high = map(rounded, result.ratios())
    row = result.row
    cells = [
        row.work,
        row.peer,
        f"**{median}x**",
        f"{low} to {high}" if len(result.ours) > 1 else "one round",
        rounded(statistics.median(result.ours)),
        rounded(statistics.median(result.theirs)),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> int:
    names = [row.name for row in ROWS]
    parser = argparse.ArgumentParser("tools/bench/run", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(names)}")
    parser.add_argument(
        "--data",
        type=Path,
        default=Path("/var/tmp/recordfs-bench"),
        help="where to keep about 15 GB of data (%(default)s)",
    )
    parser.add_argument("--rounds", type=int, default=5, help="(%(default)s; fewer for slow peers)")
    parser.add_argument("--chart", type=Path, help="an SVG or PNG file to draw")
    parser.add_argument("--release", action="store_true", help="make the last release the peer")
    parser.add_argument("--caps", action="store_true", help="only say what would cap more cores")
    parser.add_argument("--mixing", action="store_true", help="only say how well shuffles mix")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(names):
        parser.error(f"no such row: {', '.join(unknown)}")

    if arguments.caps or arguments.mixing:
        print((report_caps if arguments.caps else report_mixing)(Data(arguments.data.resolve())))
        return 0

    print("| work | against | ratio | spread | our seconds | theirs |")
    print("|---|---|--:|--:|--:|--:|")
    results = []
    for row in map(against_release, ROWS) if arguments.release else ROWS:
        if row.name in (arguments.rows or names):
            results.append(measure(row, Data(arguments.data.resolve()), arguments.rounds))
            print(table_line(results[-1]), flush=True)
    if arguments.chart:
        draw("\n".join(map(table_line, results)), arguments.chart)
    for result in filter(Result.is_short, results):
        print(f"{result.row.name} is short of its {result.row.target:.2g}x", file=sys.stderr)
    return any(result.is_short() for result in results)


if __name__ == "__main__":
    sys.exit(main())
