"""What profiling costs a JVM, and how many of its stacks can be read. Arguments choose parts."""
import contextlib
import itertools
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import COZ, ENVIRONMENT, end_group, records
from java import COLLECTORS, JDKS, ask, real_program

PROGRAMS = {"Bank": "Bank.serve", "Search": "Search.query"}
POINT = "-p", PROGRAMS["Bank"]


@contextlib.contextmanager
def serving(*command, **variables):
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=folder,
                                   text=True, env={**ENVIRONMENT, **variables},
                                   start_new_session=True)
        try:
            assert process.stdout.readline() == "ready\n"
            yield process, Path(folder)
        finally:
            end_group(process)


def coz(folder, *arguments, **variables):
    return subprocess.run([str(word) for word in (COZ, *arguments)], cwd=folder, text=True,
                          check=True, capture_output=True, env={**ENVIRONMENT, **variables}).stdout


def judge_stacks(label, folder):
    """A stack resolves if it leads from the thread's first method to the sample."""
    stacks = re.findall(r"(?m)^(.*) (\d+)$", coz(folder, "prof", "--folded", "--thread", "client"))
    whole = sum(int(time) for stack, time in stacks if stack.startswith("java.lang.Thread.run;"))
    share = 100 * whole / sum(int(time) for _, time in stacks)
    events = re.findall(r"\t(\d+)\t\d+\tunwound\t(\d+)", (folder / "trace").read_text())
    # The busiest thread is a client.
    client = statistics.mode(thread for thread, _ in events)
    times = [int(time) / 1000 for thread, time in events if thread == client]
    cost = statistics.median(times[-500:])
    print(f"{label:28}{share:5.1f}% resolve, at {cost:4.1f} us", flush=True)
    return share >= 98 and cost <= 10


def stacks():
    holds, settings = True, (*POINT, "--fixed-speedup", 0, "--wait", 0, "--duration")
    for (jdk, java), (collector, options) in itertools.product(JDKS.items(), COLLECTORS.items()):
        program = *real_program("Bank", java, options), "busy", "alone"
        with serving(COZ, "run", *settings, 9, "---", *program, COZ_TRACE="trace") as (run, folder):
            run.wait()
            holds &= judge_stacks(f"{jdk}, {collector}, started", folder)
        with serving(*program) as (jvm, folder):
            time.sleep(2)
            coz(folder, "attach", *settings, 10, jvm.pid, COZ_TRACE="trace")
            holds &= judge_stacks(f"{jdk}, {collector}, attached", folder)
    return holds


def points():
    holds = True
    for jdk, java in JDKS.items():
        with tempfile.TemporaryDirectory() as folder:
            added, slower = map(float, coz(
                folder, "run", "-p", "countedSmall", "-p", "countedLarge", "--fixed-speedup", 0,
                "---", *real_program("Visits", java)).split())
        print(f"{jdk}: a point adds {added:.1f} ns, and {slower:.1f}% to a method of 1 us",
              flush=True)
        holds &= added <= 5 and slower < 1
    return holds


def seconds_for(process, units):
    began = time.monotonic()
    ask(process, units)
    return time.monotonic() - began


def baseline():
    """No two JVMs compile alike, so it takes several pairs. Each takes short turns."""
    costs, program = [], real_program("Bank", options=["-XX:+UseG1GC"])
    for _ in range(9):
        with serving(*program) as (plain, _), \
                serving(COZ, "run", *POINT, "--fixed-speedup", 0, "---", *program) as (profiled, _):
            ratios = [seconds_for(profiled, 4000) / seconds_for(plain, 4000) for _ in range(60)]
        costs.append(100 * (statistics.median(ratios[30:]) - 1))
    low, middle, high = statistics.quantiles(costs)
    print(f"a baseline costs H2 {middle:.1f}% (quartiles {low:.1f} to {high:.1f})", flush=True)
    return middle < 3


def rate(process, seconds):
    before, began = ask(process, 0), time.monotonic()
    time.sleep(seconds)
    return (ask(process, 0) - before) / (time.monotonic() - began)


def time_attach(program, point):
    """The seconds until an experiment is done, and until a second has 90% of the old throughput."""
    with serving(*program, "busy", "alone") as (jvm, folder):
        time.sleep(8)
        before, began = rate(jvm, 3), time.time()
        with subprocess.Popen([COZ, "attach", "-q", "-p", point, "--fixed-speedup", "0",
                               "--wait", "0", "--duration", "12", str(jvm.pid)],
                              cwd=folder, env=ENVIRONMENT, stderr=subprocess.DEVNULL):
            rates = [rate(jvm, 0.5) for _ in range(24)]
        lines = records(folder / "profile.coz")
    first = next(index for index, line in enumerate(lines) if line["type"] == "experiment")
    noted = next(int(line["time"]) for line in lines[first:] if line["type"] == "runtime")
    back = next((turn / 2 for turn in range(1, 23) if sum(rates[turn:turn + 2]) > 1.8 * before), 12)
    return (int(lines[0]["time"]) + noted) / 1e9 - began, back


def attach():
    holds = True
    for (name, point), (jdk, java) in itertools.product(PROGRAMS.items(), JDKS.items()):
        first, back = time_attach(real_program(name, java), point)
        print(f"{name}, {jdk}: an experiment is done {first:.2f} s after an attach, and throughput "
              f"is back after {back:.1f} s", flush=True)
        holds &= first < 1 and back <= 5
    return holds


if __name__ == "__main__":
    parts = [part for part in (stacks, points, baseline, attach)
             if part.__name__ in (sys.argv[1:] or part.__name__)]
    sys.exit(not all([part() for part in parts]))
