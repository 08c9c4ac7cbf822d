"""How much faster two worker processes solve a batch than one. It needs an idle machine.

python -m benchmarks.solver_scaling
"""

import time

import windtwin
from benchmarks.solver_accuracy import solve
from windtwin.study import load_study

if __name__ == "__main__":
    for part, count in (("generator-mount", 400), ("gearbox-mount", 80)):
        study = load_study(part)
        designs = windtwin.sample(part, count)[study.space.sampled].to_dict("records")
        seconds: dict[int, list[float]] = {1: [], 2: []}
        for workers in (1, 2, 1, 2):
            solve(study, designs[:12], workers=workers)  # starts the workers
            start = time.perf_counter()
            solve(study, designs, workers=workers)
            seconds[workers].append(time.perf_counter() - start)
        one, two = min(seconds[1]), min(seconds[2])
        print(f"{part}, {count} designs: {one:.2f} s against {two:.2f} s, {one / two:.2f} times")
