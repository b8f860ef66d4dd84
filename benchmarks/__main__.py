"""python -m benchmarks [WORD ...]: race the workloads whose titles contain any of the words."""

import importlib
import pkgutil
import sys

from benchmarks import workloads
from benchmarks.race import WORKLOADS, Unavailable, race

for module in pkgutil.iter_modules(workloads.__path__):
    importlib.import_module(f"{workloads.__name__}.{module.name}")

words, failed = [word.lower() for word in sys.argv[1:]] or [""], False
print("| Workload | surefit | Fastest peer | Its time | Ratio | Target | Our loss |")
print("|---" * 7 + "|")
for job in WORKLOADS:
    if any(word in job.title.lower() for word in words):
        try:
            row, as_low = race(job)
        except (Unavailable, ImportError) as reason:
            print(f"Skipped {job.title}: {reason}", file=sys.stderr)
            continue
        print("|", " | ".join(row), "|", flush=True)
        failed |= not as_low
sys.exit(failed)
