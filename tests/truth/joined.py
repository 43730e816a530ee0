"""Holds predictions for programs on separate nodes against real changes. It needs root.

Each program has a network namespace, is reached by ssh, and keeps to one core. A relay delays all
packets. Nothing is fixed. Gains are those of halving a program's work. A verdict misleads if
its gain is over 4 points beyond the doubt of the real one, or if the program has slack.
"""
import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from typing import NamedTuple

from harness import COZ, build, line_of, wait_until
from machines import MPI_ENVIRONMENT, Network, can_make_network
from truth import outcomes

WITHIN, SLACK, PAIRS, REAL_SECONDS = 4, 1.5, 9, 0.5
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Shape(NamedTuple):
    work: dict  # in microseconds
    cores: tuple = ()
    in_flight: int = 1
    is_chain: bool = True


SHAPES = {
    "chain": Shape({"front": 1000, "middle": 2000, "back": 3000}, (0, 1, 0)),
    "pipeline": Shape({"front": 1000, "middle": 1000, "back": 6000}, (0, 0, 1), in_flight=6),
    "fan-out": Shape({"front": 1000, "middle": 4000, "back": 2500}, (0, 1, 0), is_chain=False),
    "mpi": Shape({"slow": 8000, "fast": 5200}),
    "narrow": Shape({"front": 1000, "middle": 1000, "back": 3000}, (0, 0, 1), in_flight=6),
}
# Once its back is faster, this one waits for the network. docs/limits.md tells of that miss.
KNOWN_MISS = "narrow"


def service_commands(network, shape, work, seconds, port):
    middle, back = (f"{address}:{port}" for address in network.addresses[2:])
    arguments = {"front": [shape.in_flight, seconds, middle, *[back] * (not shape.is_chain)],
                 "middle": [middle, *[back] * shape.is_chain], "back": [back]}
    return [["taskset", "-c", core, build("truth/services.c"), name, work[name], *arguments[name]]
            for name, core in zip(arguments, shape.cores)]


class Trial:
    """Runs one shape on one network, plainly or profiled."""

    def __init__(self, network, shape):
        self.network, self.shape, self.port = network, shape, 5000
        self.profile = network.folder.parent / "profile.coz"

    def run(self, work, seconds, is_profiled=False):
        """Gives the time of a visit."""
        self.port += 1
        runner = self.run_services if self.shape.cores else self.run_ranks
        return float(runner(work, seconds, is_profiled).split()[0])

    def run_services(self, work, seconds, is_profiled):
        network, processes = self.network, []
        commands = service_commands(network, self.shape, work, seconds, self.port)
        for number, (name, command) in enumerate(zip(work, commands), 1):
            profiler = [*network.inside(0), COZ, "run", "--join", self.profile, "--service", name,
                        "--on", network.on[number], "-o", self.profile,
                        *["-p", "request_done"] * (number == 1), "---"]
            processes.append(network.start(*(profiler if is_profiled else network.inside(number)),
                                           *command, **{**QUIET, "stdout": subprocess.PIPE}))
            if is_profiled:
                wait_until(self.profile.exists, "the first")
        output = processes[0].communicate(timeout=seconds + 60)[0]
        for process in processes[1:]:
            process.terminate()
            process.communicate(timeout=60)
        return output

    def run_ranks(self, work, seconds, is_profiled):
        launcher = self.network.mpirun(1, 2)
        profiler = [COZ, "run", "--on", f"{launcher} --stdin all", "-o", self.profile,
                    "-p", "step_done", "---"]
        return self.network.start(
            *self.network.inside(0), *(profiler if is_profiled else shlex.split(launcher)),
            build("truth/ranks.c", compiler="mpicc"), *work.values(), seconds, env=MPI_ENVIRONMENT,
            **{**QUIET, "stdout": subprocess.PIPE}).communicate(timeout=seconds + 60)[0]

    def real_gains(self):
        work, gains = self.shape.work, {name: [] for name in self.shape.work}
        for _ in range(PAIRS):
            before = self.run(work, REAL_SECONDS)
            for name in work:
                after = self.run({**work, name: work[name] // 2}, REAL_SECONDS)
                gains[name].append(100 * (1 - after / before))
        return {name: outcomes.median_and_doubt(each) for name, each in gains.items()}

    def report(self):
        return json.loads(subprocess.check_output([COZ, "report", "--json", self.profile]))


def measure(name, round_trip, args):
    with tempfile.TemporaryDirectory() as folder, Network(folder, 4, round_trip) as network:
        trial = Trial(network, SHAPES[name])
        real = trial.real_gains()
        trial.run(trial.shape.work, args.seconds, is_profiled=True)
        report = trial.report()
        if args.keep:
            trial.profile.rename(f"{args.keep}/{name}-{round_trip}.coz")
    for part, (gain, doubt) in real.items():
        line = line_of("truth/ranks.c" if name == "mpi" else "truth/services.c", part)
        result = next((each for each in report["results"] if each["location"].endswith(line)), None)
        outcome = outcomes.judge(result, gain, doubt, WITHIN + doubt)
        has_false_hope = abs(gain) < SLACK and result and result["verdict"] == "helps"
        print(f"{name:10}{round_trip / 1000:4g} ms  {part:8}{gain:5.1f} ±{doubt:3.1f}  "
              f"{outcome.cell}{' '.join(each['code'] for each in report['warnings'])}", flush=True)
        yield outcome._replace(misleads=outcome.misleads or has_false_hope)


def withholds_verdicts():
    """With calls of 0.1 ms over a link of 10."""
    with tempfile.TemporaryDirectory() as folder, Network(folder, 4, 10000) as network:
        trial = Trial(network, Shape(dict.fromkeys(("front", "middle", "back"), 100), (0, 1, 0)))
        trial.run(trial.shape.work, 12, is_profiled=True)
        report = trial.report()
    codes = [warning["code"] for warning in report["warnings"]]
    verdicts = {result["verdict"] for result in report["results"]}
    print(f"too slow a link: {' '.join(codes)}; verdicts: {' '.join(verdicts)}", flush=True)
    return "slow-link" in codes and verdicts <= {"unsure"}


def main(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*",
                        default=[name for name in SHAPES if name != KNOWN_MISS])
    parser.add_argument("--round-trips", type=int, nargs="+", default=[100, 2000], metavar="US")
    parser.add_argument("--seconds", type=float, default=30, help="length of a profiled run")
    parser.add_argument("--keep", metavar="FOLDER", help="for the profiles")
    args = parser.parse_args(arguments)
    if not can_make_network():
        print("SKIPPED: needs root, sshd, ip and /dev/net/tun")
        raise outcomes.Skipped
    print(f"{'shape':10}{'trip':9}{'part':9}{'real':12}report")
    results = [outcome for name in args.shapes for round_trip in args.round_trips
               for outcome in measure(name, round_trip, args)]
    failed = outcomes.sum_up("joined", results, WITHIN / 2)
    return (not arguments and not withholds_verdicts()) or failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
