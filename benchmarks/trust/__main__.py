"""python -m benchmarks.trust [WORD ...]: count the wrong verdicts on seeded random problems."""

import argparse
import sys
import warnings

from benchmarks.trust.kinds import KINDS
from benchmarks.trust.tally import count

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("words", nargs="*", help="only the kinds whose titles contain one of these")
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("--share", type=float, default=1, help="multiplies the number of problems")
options = parser.parse_args()
warnings.filterwarnings("error", category=RuntimeWarning, module="surefit")


def show(title, numbers):
    print("|", " | ".join([title, *(f"{number:,}" for number in numbers)]), "|", flush=True)


print("| Kind | Problems | Fits | Wrong | `unverified` | `not_converged` | Search missed |")
print("|---|" + "---:|" * 6)
rows = []
for kind in KINDS:
    if any(word.lower() in kind.title.lower() for word in options.words or [""]):
        seeds = range(options.first, options.first + max(1, round(kind.problems * options.share)))
        tally = count(kind, seeds)
        print(*tally.wrong, sep="\n", end="\n" * bool(tally.wrong), file=sys.stderr)
        verdicts = tally.verdicts
        rows.append([len(seeds), verdicts.total(), len(tally.wrong), verdicts["unverified"]])
        rows[-1] += [verdicts["not_converged"], len(tally.missed)]
        show(kind.title, rows[-1])
show("**All**", map(sum, zip(*rows)))
sys.exit(any(row[2] for row in rows))
