"""False verdicts and power under several patterns of looks, with and without alpha spending.

PYTHONPATH=tests python benchmarks/looks.py
"""

import numpy as np
from support.looks import PATTERNS, any_verdict

RUNS, LIFT = 1000, 0.1

for name, looks in PATTERNS.items():
    cells = []
    for lift in (0, LIFT):
        for counted in (False, True):
            random = np.random.default_rng(1)
            cells.append(f"{np.mean([any_verdict(looks, random, lift, counted) for _ in range(RUNS)]):.1%}")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
