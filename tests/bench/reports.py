"""What a large profile costs to report, and its page to open."""
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from browser import Browser
from harness import COZ, ENVIRONMENT
from profiles import Search, json_line, line, one_run

MEGABYTE, ROUNDS = 1000000, 3


def subjects(count):
    return {f"/src/part{i % 200}.c:{i // 200 * 3 + 1}":
            (0.4 / (i + 1), 9000 // (i + 1) + 1, f"f{i // 9}")
            for i in range(count)}


def long_runs(scale):
    """A hundred lines, tested again and again."""
    return lambda seed: one_run(subjects(100), seed=seed, ours=True)


def many_lines(scale):
    """One run, with more lines the larger it is."""
    return lambda seed: one_run(subjects(117 * scale), rounds=10, seed=seed, ours=True)


def as_coz_writes(scale):
    """The shortest records, so the most of them."""
    return lambda seed: one_run({f"a.c:{i + 1}": (0.1, 50) for i in range(50)}, seed=seed)


def as_json_lines(scale):
    return lambda seed: one_run(subjects(100), seed=seed, write=json_line)


def stacks_and_addresses(scale):
    def run(seed):
        yield from one_run(subjects(10), seed=seed, ours=True)
        for i in range(2000):
            note = {"time": 1, "module": "/bin/server", "cpu": 2000000}
            yield line("runtime", {"about": "address", **note, "address": 4096 + seed * 2000 + i,
                                   "function": f"f{i}", "count": 1}, f"{seed:016x}")
            yield line("runtime", {"about": "stack", **note,
                                   "frames": f"main;serve;run{seed};f{i}"}, f"{seed:016x}")
    return run


def searches(scale):
    """Runs of a flat program: 8 kinds of thread, 3,000 functions, and stacks 20 calls deep."""
    def stack(chance):
        return " ".join(f"f{depth}_{chance.randrange(1 + depth * depth * (depth > 8))}"
                        for depth in range(20))

    def run(seed):
        chance = random.Random(0)
        search = Search({f"thread{i}": {stack(chance): 0.001 for _ in range(900)}
                         for i in range(8)}, seed)
        for i in range(8):
            search.test(f"thread{i}", 0.5, 0.45 * (i == 0), trials=60)
        return search.finish()
    return run


def write(path, shape, megabytes):
    with open(path, "w") as out:
        for seed in range(10 ** 6):
            out.writelines(shape(megabytes)(seed))
            if out.tell() >= megabytes * MEGABYTE:
                return out.tell() / MEGABYTE


def cost(*arguments):
    """The least seconds, and the most megabytes."""
    figures = []
    for _ in range(ROUNDS):
        began = time.monotonic()
        process = subprocess.Popen([COZ, *arguments], env=ENVIRONMENT, stdout=subprocess.DEVNULL,
                                   stderr=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        assert process.returncode == 0, arguments
        figures.append((time.monotonic() - began, usage.ru_maxrss * 1024 / MEGABYTE))
    return min(seconds for seconds, _ in figures), max(memory for _, memory in figures)


def seconds_to_open(browser, page):
    browser.visit("about:blank")
    began = time.monotonic()
    browser.open(page)
    seconds = time.monotonic() - began
    assert browser.each(".frame") and not browser.complaints()
    return seconds


def seconds_to_redraw(browser):
    """The median and the slowest zoom of a walk down the graph, and the slowest other change."""
    def seconds(keys):
        began = time.monotonic()
        browser.press(*keys)
        browser.await_frame()
        return time.monotonic() - began

    browser.press(*"k" * 70)
    zooms = [seconds("jz") for _ in range(12)] + [seconds(["Escape"])]
    others = map(seconds, ["w", "w", "w", "i", "i", "/f", "1"])
    return statistics.median(zooms), max(zooms), max(others)


def many_stacks(browser, profile, page):
    """100,000 different stacks, which share only their first calls."""
    print("\nTargets: 100,000 stacks open in 1 s, and the usual zoom takes 0.1 s")
    print(f"{'calls deep':>10}{'plot':>9}{'MB':>6}{'opens':>9}{'zoom':>9}{'slowest':>9}"
          f"{'others':>9}")
    holds = True
    for depth, shared in (20, 8), (60, 40), (60, 0):
        chance = random.Random(0)
        stacks = {" ".join(f"f{level}_{chance.randrange(1 + 6 * (level >= shared) * (level + 1))}"
                           for level in range(depth)): chance.paretovariate(2) / 200000
                  for _ in range(100000)}
        profile.unlink()
        Search({"main": stacks}).test("main", 0.5, 0.5, trials=60).write(profile)
        plot = cost("plot", "--no-browser", "-o", page, profile)[0]
        opens = sorted(seconds_to_open(browser, page) for _ in range(ROUNDS))[ROUNDS // 2]
        zoom, slowest, others = seconds_to_redraw(browser)
        holds &= opens < 1 and zoom < 0.1
        print(f"{depth:10}{plot:7.2f} s{page.stat().st_size / MEGABYTE:6.1f}{opens:7.2f} s"
              f"{zoom:7.2f} s{slowest:7.2f} s{others:7.2f} s", flush=True)
    return holds


def main(folder):
    holds, profile, page = True, folder / "large.coz", folder / "large.html"
    browser = Browser(folder)
    print("Targets: 2 s, 200 MB, ten times the input in at most 13 times as long, "
          "and a page in 2 s")
    print(f"{'':22}{'MB':>6}{'report':>9}{'memory':>9}{'10x':>6}"
          f"{'--json':>9}{'plot':>9}{'opens':>9}")
    try:
        for shape in (long_runs, many_lines, as_coz_writes, as_json_lines, stacks_and_addresses,
                      searches):
            small_size, small = write(profile, shape, 10), cost("report", profile)[0]
            size, (seconds, memory) = write(profile, shape, 100), cost("report", profile)
            json_seconds, json_memory = cost("report", "--json", profile)
            plot = cost("plot", "--no-browser", "-o", page, profile)[0]
            growth = 10 * (seconds / size) / (small / small_size)
            opens = seconds_to_open(browser, page)
            memory = max(memory, json_memory)
            holds &= max(seconds, json_seconds, opens) < 2 and memory < 200 and growth <= 13
            print(f"{shape.__name__:22}{size:6.0f}{seconds:7.2f} s{memory:6.0f} MB{growth:6.1f}"
                  f"{json_seconds:7.2f} s{plot:7.2f} s{opens:7.2f} s", flush=True)
        return many_stacks(browser, profile, page) and holds
    finally:
        browser.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        sys.exit(not main(Path(temporary)))
