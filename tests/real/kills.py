"""SIGKILL at a hundred random moments, to the program or to the controller."""
import os
import random
import signal
import time
import unittest
from pathlib import Path

from harness import COZ, PATIENCE, Case, build, wait_until
from processes import children

KILLS = 100


def segments():
    found = []
    for maps in Path("/proc").glob("[0-9]*/maps"):
        try:
            found += [maps] * ("memfd:coz" in maps.read_text())
        except OSError:
            continue
    return set(found)


class Kills(Case):
    def kill_once(self, delay, kills_program):
        for name in "enough", "done":
            (self.folder / name).unlink(missing_ok=True)
        coz = self.start(COZ, "run", "-p", "finish_round", "--fixed-speedup", 90, "---",
                         build("hazards/outlives.c"))
        program = wait_until(lambda: children(coz.pid), "the program")[0]
        time.sleep(delay)
        finished = self.profile.read_bytes()
        os.kill(program if kills_program else coz.pid, signal.SIGKILL)
        coz.wait(PATIENCE)
        (self.folder / "enough").touch()
        coz.communicate(timeout=PATIENCE)
        self.assertEqual(coz.returncode, 128 + signal.SIGKILL if kills_program else -signal.SIGKILL)
        self.assertEqual((self.folder / "done").exists(), not kills_program)
        self.assertTrue(self.profile.read_bytes().startswith(finished))
        self.assertEqual(self.report("--all")["experiments"], len(self.experiments()))

    def test_kills(self):
        self.addCleanup(self.remove_folder)
        choices, before = random.Random(1), segments()
        for kill in range(KILLS):
            self.kill_once(choices.random() ** 2 * 0.8, kill % 2)
        wait_until(lambda: segments() <= before, "every segment to go")
        self.assertNotIn("skipped-lines", self.warnings())
        print(f"{KILLS} kills; {len(self.experiments())} experiments, all loaded")


if __name__ == "__main__":
    unittest.main()
