"""Every accuracy benchmark. It takes about two hours; run nothing else meanwhile."""
import os
import sys

from truth import attached, flat, inferred, score, verdicts

WAYS = [f"--way={way}" for way in score.WAYS if way != "unprivileged" or os.getuid() == 0]
SETTINGS = [WAYS, ["--faster", "25"], ["--faster", "75"]]

failed = verdicts.main() | attached.main() | flat.main() | inferred.main([])
for arguments in SETTINGS:
    print("\nscore", *arguments)
    failed |= score.main(arguments)
print("\nscore --grain 40, which has no bound")
score.main(["--grain", "40"])
sys.exit(failed)
