"""Ten minutes of thread and process churn: memory and descriptors must stay flat."""
import os
import re
import statistics
import time
import unittest
from pathlib import Path

from harness import COZ, Case, build, wait_until
from processes import children, descriptors

SECONDS = int(os.environ.get("SOAK_SECONDS", 600))


def holdings(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+)", status)[1]), len(descriptors(pid))


class Soak(Case):
    def test_soak(self):
        self.addCleanup(self.remove_folder)
        coz = self.start(COZ, "run", "-p", "finish_round", "--duration", SECONDS + 2, "---",
                         build("restless.c"))
        pids = {"controller": coz.pid, "program": wait_until(lambda: children(coz.pid), "it")[0]}
        readings = {name: [] for name in pids}
        for _ in range(100):
            time.sleep(SECONDS / 100)
            for name, pid in pids.items():
                readings[name].append(holdings(pid))
        coz.communicate()
        print(f"{self.visits()['finish_round'] // 24:,} threads, and as many processes")
        for name, all in readings.items():
            early, late = ([statistics.median(column) for column in zip(*part)]
                           for part in (all[20:30], all[-10:]))
            print(f"{name}: {early[0]:,.0f} to {late[0]:,.0f} KB, "
                  f"{early[1]:.0f} to {late[1]:.0f} descriptors")
            self.assertLess(late[0], early[0] + 1024)
            self.assertLess(late[1], early[1] + 3)


if __name__ == "__main__":
    unittest.main()
