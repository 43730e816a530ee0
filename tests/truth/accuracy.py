"""Every accuracy benchmark, or those named. All take 3 hours; run nothing else meanwhile.

A part that is past its bounds runs once more. Among some 500 noisy figures one is often out by
chance, whereas a regression shows both times.
"""
import os
import sys
import time

from truth import attached, flat, inferred, joined, jvm, score, servers, tails, together, verdicts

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


def passes(name):
    print(f"\n{name}:", flush=True)
    began = time.monotonic()
    fails = PARTS[name]()
    print(f"{name} {'FAILS' if fails else 'passes'}, after "
          f"{(time.monotonic() - began) / 60:.0f} min", flush=True)
    return not fails


if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"no benchmark {', '.join(unknown)}; there are {', '.join(PARTS)}")
doubtful = [name for name in sys.argv[1:] or PARTS if not passes(name)]
failed = [name for name in doubtful if not passes(name)]
if lucky := [name for name in doubtful if name not in failed]:
    print(f"Passed only the second time: {', '.join(lucky)}")
sys.exit(f"Past their bounds twice: {', '.join(failed)}" if failed else 0)
