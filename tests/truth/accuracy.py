"""Every accuracy benchmark, or those named. All take 3 hours; run nothing else meanwhile.

A part that is past its bounds runs once more. Among some 500 noisy figures one is often out by
chance, whereas a regression shows both times.
"""
import os
import sys
import time

from truth import attached, flat, inferred, joined, jvm, score, servers, tails, together, verdicts
from truth.outcomes import Skipped

WAYS = [f"--way={way}" for way in score.WAYS if way != "unprivileged" or os.getuid() == 0]
HANDOFFS = "cond semaphore futex pipe barrier spin off-path mutex".split()
# A fixed amount of work, a disk and a timer's slack do not shrink with the grain.
SCALABLE = [name for name in score.find_cases() if name not in ("phases", "disk", "sleep")]
PARTS = {
    "servers": lambda: servers.main([]),
    "production": lambda: servers.main(["--way", "fixed", "--options=--max-slowdown 1.05",
                                        "--seconds", "100", "--mean", "6", "postgres-crowd"]),
    "verdicts": verdicts.main,
    "attached": attached.main,
    "flat": flat.main,
    "inferred": lambda: inferred.main([]),
    "tails": lambda: tails.main([]),
    "together": together.main,
    "joined": lambda: joined.main([]),
    "java": lambda: jvm.main([]),
    "ways": lambda: score.main(WAYS),
    **{kind: lambda kind=kind: score.main(["--build", kind]) for kind in ("static", "musl-static")},
    **{f"go-{kind}": lambda kind=kind: score.main(["--build", kind, "--bounds", "5", "3"])
       for kind in ("oldest", "newest")},
    "faster-25": lambda: score.main(["--faster", "25"]),
    "faster-75": lambda: score.main(["--faster", "75"]),
    "grain-40": lambda: score.main(["--grain", "40", "--bounds", "9", "2", *SCALABLE]),
    "grain-200": lambda: score.main(["--grain", "200", "--bounds", "5", "3", *HANDOFFS]),
}


def outcome_of(name):
    print(f"\n{name}:", flush=True)
    began = time.monotonic()
    try:
        outcome = "failed" if PARTS[name]() else "passed"
    except Skipped:
        outcome = "skipped"
    print(f"{name} {outcome}, after {(time.monotonic() - began) / 60:.0f} min", flush=True)
    return outcome


if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"no benchmark {', '.join(unknown)}; there are {', '.join(PARTS)}")
outcomes = {name: outcome_of(name) for name in sys.argv[1:] or PARTS}
outcomes |= {name: f"{outcome_of(name)} the second time"
             for name, outcome in outcomes.items() if outcome == "failed"}
print()
for outcome in sorted(set(outcomes.values())):
    names = [name for name in outcomes if outcomes[name] == outcome]
    print(f"{outcome.capitalize()}: {', '.join(names)}")
sys.exit("failed the second time" in outcomes.values())
