"""Judges from /proc/stat, and not from coz's own report, whether others kept the machine busy."""
import os
import time
from pathlib import Path

TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
CORES_NEEDED = 2
# A quiet machine loses up to a tenth of a core to the kernel's own threads.
CORES_TO_SPARE = 0.25


def machine_ticks():
    """Ticks in which a core was not ours to use: it ran something, or its host took it."""
    words = Path("/proc/stat").read_text().split()[1:9]
    user, nice, system, _, _, irq, softirq, steal = map(int, words)
    return user + nice + system + irq + softirq + steal


def family_ticks(pid):
    """Ticks used by a process and its descendants, living or reaped."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = [word for task in Path(f"/proc/{pid}/task").iterdir()
                    for word in (task / "children").read_text().split()]
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return sum(map(int, fields[11:15])) + sum(map(family_ticks, children))


class Load:
    """What everything but this process and its descendants has used since it was made."""

    def __init__(self):
        self.began, self.ticks = time.monotonic(), self.foreign_ticks()

    @staticmethod
    def foreign_ticks():
        return machine_ticks() - family_ticks(os.getpid())

    def cores(self):
        seconds = (self.foreign_ticks() - self.ticks) / TICKS_PER_SECOND
        return seconds / (time.monotonic() - self.began)

    def is_heavy(self):
        return self.cores() > max(os.cpu_count() - CORES_NEEDED, 0) + CORES_TO_SPARE
