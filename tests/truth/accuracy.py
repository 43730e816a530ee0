"""Every accuracy benchmark. It takes about 100 minutes; run nothing else meanwhile."""
import os
import sys

from truth import attached, score, verdicts

WAYS = [f"--way={way}" for way in score.WAYS if way != "unprivileged" or os.getuid() == 0]
SETTINGS = [WAYS, ["--faster", "25"], ["--faster", "75"]]

failed = verdicts.main() | attached.main()
for arguments in SETTINGS:
    print("\nscore", *arguments)
    failed |= score.main(arguments)
print("\nscore --grain 40, which has no bound")
score.main(["--grain", "40"])
sys.exit(failed)
