"""Every accuracy benchmark. It takes over an hour; run nothing else meanwhile."""
import os
import sys

from truth import attached, flat, inferred, score, servers, verdicts

WAYS = [f"--way={way}" for way in score.WAYS if way != "unprivileged" or os.getuid() == 0]
HANDOFFS = "cond semaphore futex pipe barrier spin off-path mutex".split()
SETTINGS = [WAYS, ["--faster", "25"], ["--faster", "75"],
            ["--grain", "40", "--bounds", "9", "2"],
            ["--grain", "200", "--bounds", "5", "3", *HANDOFFS]]

failed = servers.main([]) | verdicts.main() | attached.main() | flat.main() | inferred.main([])
for arguments in SETTINGS:
    print("\nscore", *arguments)
    failed |= score.main(arguments)
sys.exit(failed)
