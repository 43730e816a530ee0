"""Every accuracy benchmark. It takes about two hours; run nothing else meanwhile."""
import os
import sys

from truth import attached, score, verdicts

LOOSER = ["--within", "5", "--mean", "2.5"]
SETTINGS = [[], ["--faster", "25"], ["--faster", "75"], *[["--unprivileged"]] * (os.getuid() == 0),
            ["--gdb", *LOOSER], ["--options=--sampler timer", *LOOSER]]

failed = verdicts.main() | attached.main()
for arguments in SETTINGS:
    print("\nscore", *arguments)
    failed |= score.main(arguments)
print("\nscore --grain 40, which has no bound")
score.main(["--grain", "40"])
sys.exit(failed)
