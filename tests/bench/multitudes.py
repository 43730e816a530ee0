"""What attaching and loading cost with very many libraries or threads."""
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import COZ, ENVIRONMENT, build, copy_libraries, in_gdb

ROUNDS, MOST_MEGABYTES, MOST_SLOWDOWN = 7, 100, 1.5
ATTACHES = [("1,000 libraries", 1000, 0, 100), ("5,000 threads", 0, 5000, 500)]


def run(folder, *command):
    return subprocess.run([str(word) for word in command], cwd=folder, env=ENVIRONMENT, text=True,
                          capture_output=True, check=True).stdout


def megabytes(pid, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def attach(folder, libraries, threads):
    """The longest stall in milliseconds, and the growth of the address space at its peak."""
    with subprocess.Popen([build("multitude.c"), str(libraries), str(threads)], cwd=folder,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        before = megabytes(process.pid, "VmSize")
        run(folder, COZ, "attach", "-p", "finish_round", "--fixed-speedup", 0, "--duration", 1,
            process.pid)
        growth = megabytes(process.pid, "VmPeak") - before
        return 1000 * float(process.communicate("")[0].split()[2]), growth


def loading_time(folder, *debugger):
    return float(re.search(r"loaded in (\S+)", run(folder, *debugger, "--args",
                                                   build("multitude.c"), 250, 0, 1))[1])


def main(folder):
    holds = True
    copy_libraries(folder, 1000)
    for name, libraries, threads, most_stall in ATTACHES:
        stalls, growths = zip(*(attach(folder, libraries, threads) for _ in range(ROUNDS)))
        print(f"Attach to {name}: longest stall {max(stalls):.0f} ms (at most {most_stall}), "
              f"address space +{max(growths):.0f} MB (at most {MOST_MEGABYTES})")
        holds &= max(stalls) < most_stall and max(growths) < MOST_MEGABYTES
    slowdown = statistics.median(
        loading_time(folder, *in_gdb("coz progress finish_round", "coz run")) /
        loading_time(folder, "gdb", "-nx", "-batch", "-ex", "run") for _ in range(ROUNDS))
    print(f"Loading 250 libraries: {slowdown:.2f} times plain GDB (at most {MOST_SLOWDOWN})")
    return holds and slowdown < MOST_SLOWDOWN


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(not main(Path(temporary)))
