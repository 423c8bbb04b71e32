"""Run the named benchmarks, or all, and update results/performance.json."""

import compileall
import json
import sys

from benchmarks import (
    budget,
    commands,
    interpretation,
    kernels,
    large,
    long_texts,
    reading,
    scoring,
    tuning,
    wsnn,
)
from benchmarks.timing import ROOT

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *(commands.start, kernels.gower, kernels.epoch, wsnn.fit_time, wsnn.small),
        *(
            reading.small_table,
            reading.large_table,
            reading.typed_table,
            large.adult,
            commands.jobs,
            commands.thesis,
        ),
        *(tuning.search, long_texts.texts, scoring.scoring, budget.budget),
        interpretation.interpretation,
    )
}

if __name__ == "__main__":
    if strangers := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"unknown benchmark {min(strangers)}; choose from: {', '.join(BENCHMARKS)}")
    compileall.compile_dir(ROOT / "dsnn_bench", quiet=1)
    stored = ROOT / "results" / "performance.json"
    for name in sys.argv[1:] or BENCHMARKS:
        found = {key: round(float(value), 4) for key, value in BENCHMARKS[name]().items()}
        print(name, found, flush=True)
        figures = json.loads(stored.read_text()) if stored.exists() else {}
        stored.write_text(json.dumps(figures | {name: found}, indent=2) + "\n")
