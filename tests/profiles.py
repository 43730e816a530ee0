"""Profiles with known answers, written without running anything."""
import json
import math
import random
from collections import Counter

MILLISECOND = 1000000


def line(kind, fields, run=None):
    def escaped(value):
        return "".join(f"%{ord(c):02X}" if c < " " or c in "=%" else c for c in str(value))

    if run:
        fields = {key: escaped(value) for key, value in {**fields, "run": run}.items()}
    return "\t".join([kind, *(f"{key}={value}" for key, value in fields.items())]) + "\n"


def json_line(kind, fields, run=None):
    return json.dumps({"type": kind, **fields}, separators=(",", ":")) + "\n"


def one_run(subjects, points=("done",), rounds=12, visit=MILLISECOND, seed=0, ours=False,
            write=line):
    """Yields lines. `subjects` maps a location to its slope, its samples and perhaps its function.

    Each later point gains half as much as the one before. A point named "latency" is one.
    """
    chance, run = random.Random(seed), f"{seed:016x}" if ours else None
    duration = visits = 0
    yield write("startup", {"time": 4 * 10 ** 18 + seed}, run)
    for index in range(rounds):
        for location, (slope, _, *function) in subjects.items():
            for speedup in 0, (index % 4 + 1) / 4:
                length = round(100 * MILLISECOND * (1 + chance.gauss(0, 0.004)))
                extra = {"function": function[0], "credited": 1, "delay": 1, "paused": 1} \
                    if ours else {}
                yield write("experiment", {"selected": location, "speedup": speedup,
                                           "duration": length, "selected-samples": 20, **extra},
                            run)
                for number, name in enumerate(points):
                    left = 1 - slope * speedup / 2 ** number
                    count = round(100 * MILLISECOND / visit / (1 if name == "latency" else left))
                    yield write("latency-point", {
                        "name": name, "arrivals": count, "departures": count,
                        "difference": round(1000 * left)}, run) if name == "latency" else \
                        write("throughput-point", {"name": name, "delta": count}, run)
                    visits += count * (number == 0)
                duration += length
    for location, (_, samples, *function) in subjects.items():
        extra = {"function": function[0], "own": samples * MILLISECOND,
                 "total": samples * MILLISECOND} if ours else {}
        yield write("samples", {"location": location, "count": samples, **extra}, run)
    for name in points if ours else []:
        kind = "latency" if name == "latency" else "throughput"
        yield write("runtime", {"about": "point", "name": name, "kind": kind, "visits": visits},
                    run)
    samples = sum(figures[1] for figures in subjects.values())
    yield write("runtime", {"time": duration, "samples": samples, "cpu": samples * MILLISECOND},
                run)


def write_profile(path, subjects, runs=1, seed=0, **options):
    with open(path, "a") as out:
        for number in range(runs):
            out.writelines(one_run(subjects, seed=seed + number, **options))
    return path


class Search:
    """A run with stages and stacks. `threads` maps an entry function to its stacks, each of them
    "outer inner ..." with its rate. Function f is declared at /src/f.c:1 and works on line 2."""
    WINDOW = 100 * MILLISECOND
    visits = 100  # in each experiment

    def __init__(self, threads, seed=0):
        self.threads, self.chance, self.run = threads, random.Random(seed), f"{seed:016x}"
        self.lines = [line("startup", {"time": 4 * 10 ** 18 + seed, "version": 2, "search": 1,
                                       "period": 2 * MILLISECOND}, self.run)]
        self.stacks, self.sites, self.waits, self.pairs, self.until = [], {}, [], 0, 0
        self.stages = len(threads)
        for number, (entry, stacks) in enumerate(threads.items()):
            self.note("thread", id=number, program="app", entry=entry, count=1)
            self.note("stage", id=number, thread=number, activity="running")
            for stack, rate in stacks.items():
                self.add_stack(number, [entry, *stack.split()], rate)

    def note(self, about, **fields):
        self.lines.append(line("runtime", {"time": 1, "about": about, **fields}, self.run))

    def site(self, function, number):
        if (function, number) not in self.sites:
            site = self.sites[function, number] = len(self.sites)
            self.note("frame", id=site, location=f"/src/{function}.c:{number}", function=function,
                      declared=f"/src/{function}.c:1", scope="both")
            self.note("site", id=site, module="/bin/app", address=4096 + site, frames=site)
        return str(self.sites[function, number])

    def add_stack(self, stage, functions, rate):
        sites = [self.site(name, 3 if depth else 2) for depth, name in enumerate(functions[::-1])]
        self.note("stack", id=len(self.stacks), stage=stage, sites=",".join(sites))
        self.stacks.append((functions, rate))

    def add_stage(self, entry, activity, stack, rate):
        self.note("stage", id=self.stages, thread=list(self.threads).index(entry),
                  activity=activity)
        self.add_stack(self.stages, [entry, *stack.split()], rate)
        self.stages += 1

    def add_wait(self, entry, stack, rate):
        self.waits.append(len(self.stacks))
        self.add_stage(entry, "waiting", stack, rate)

    def add_slice(self, time, length, visits, activities, is_warm_up=False):
        """`length` of its time was outside trials. `activities` has each thread's times."""
        self.until += time
        self.note("slice", until=self.until, length=length, sampled=length, watched=time,
                  **{"warm-up": int(is_warm_up)},
                  threads=",".join(":".join(map(str, [list(self.threads).index(entry), *times]))
                                   for entry, times in activities.items()))
        self.note("slice-point", name="done", kind="throughput", visits=visits)

    def subject(self, name):
        if name.startswith("stage:"):
            return {"selected": name, "unit": "stage", "stage": name.partition(":")[2]}
        if name in self.threads:
            return {"selected": f"thread:app/{name}", "unit": "thread",
                    "thread": list(self.threads).index(name)}
        if " " not in name:
            return {"selected": f"/src/{name}.c:1", "function": name, "unit": "function"}
        return {"selected": name, "unit": "set",
                **{f"{key.replace('selected', 'member')}-{number}": value
                   for number, member in enumerate(name.split(), 1)
                   for key, value in self.subject(member).items()}}

    def measure(self, name, speedup, gain, noise):
        """An experiment's length, and the record of its point."""
        return (self.WINDOW * (1 - gain) * (1 + self.chance.gauss(0, noise)),
                line("throughput-point", {"name": "done", "delta": self.visits}, self.run))

    def test_stage(self, stage, rate, gain):
        return self.test(f"stage:{stage}", 0.5, gain, trials=40, rate=rate)

    def test(self, name, speedup, gain=0, trials=8, noise=0.004, rate=None):
        """Trials of a thread, a function or several with spaces between, each after a baseline."""
        rate = rate or sum(rate for functions, rate in self.stacks
                           if set(name.split()) & set(functions))
        for level in (0, speedup) * trials:
            length, point = self.measure(name, level, gain * bool(level), noise)
            credited = round(level * rate * self.WINDOW)
            self.lines += [
                line("experiment", {
                    **self.subject(name), "speedup": level, "selected-samples": round(50 * rate),
                    "duration": round(length), "credited": credited, "delay": credited,
                    "paused": credited}, self.run), point]
        self.pairs += trials
        return self

    def note_point(self):
        self.note("point", name="done", kind="throughput", visits=2 * self.visits * self.pairs)

    def finish(self, totals_of_run={}):
        calm = self.pairs * self.WINDOW
        times = [round(2 * calm * rate) for _, rate in self.stacks]
        totals = [f"{number}:{max(time // (2 * MILLISECOND), 1)}:{time}:{time}:{time // 2}"
                  for number, time in enumerate(times)]
        for first in range(0, len(totals), 200):
            self.note("times", stacks=",".join(totals[first:first + 200]))
        self.note_point()
        cpu = sum(times) - sum(times[number] for number in self.waits)
        return [*self.lines, line("runtime", {"time": 2 * calm, "calm": calm, "cpu": cpu,
                                              "samples": cpu // (2 * MILLISECOND),
                                              **totals_of_run}, self.run)]

    def write(self, path, totals_of_run={}):
        with open(path, "a") as out:
            out.writelines(self.finish(totals_of_run))


class Requests(Search):
    """One that serves a request at a time. `latency` draws one's time in each function."""
    WINDOW = 400 * MILLISECOND

    def __init__(self, threads, latency, seed=0):
        super().__init__(threads, seed)
        self.latency, self.undisturbed = latency, []

    @staticmethod
    def histogram(latencies):
        bins = Counter(int(32 * math.log2(latency)) for latency in latencies)
        return ",".join(f"{number}:{count}" for number, count in sorted(bins.items()))

    def measure(self, name, speedup, gain, noise):
        names = self.threads.get(name, [name])
        latencies, work = [], 0
        while work < self.WINDOW:
            parts = self.latency(self.chance)
            work += sum(parts.values())
            latencies.append(sum(time * (1 - speedup * (part in names))
                                 for part, time in parts.items()))
        self.undisturbed += latencies * (speedup == 0)
        return sum(latencies), line("latency-point", {
            "name": "latency", "arrivals": len(latencies), "departures": len(latencies),
            "difference": 1, "aligned": 1, "latencies": self.histogram(latencies)}, self.run)

    def note_point(self):
        self.note("point", name="latency", kind="latency", visits=2 * len(self.undisturbed),
                  latencies=self.histogram(self.undisturbed))
