"""A generated program of 400 small functions: every subtree's gain against a real change.

The main thread sets the pace, and meets a thread with slack after each round. Both call `helper`.
"""
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import COZ, TESTS, build
from truth.inferred import real_gain
from truth.score import profiler, run

# Under GDB samples are a third as frequent.
SECONDS = {"shell": 10, "gdb": 30}
# No function has over 0.6% of the time, which the luck of its samples can double.
BOUND, LARGEST_SHARE = 3, 0.013
PARTS, BRANCHES = 6, 4
ENDING = """
static pthread_barrier_t barrier;

static void *idler(void *unused)
{
    for (;; pthread_barrier_wait(&barrier))
        slack(1);
    return unused;
}

int main(int argc, char **argv)
{
    truth_start(argc, argv);
    pthread_barrier_init(&barrier, NULL, 2);
    spawn(idler);
    do {
        pace(1);
        pthread_barrier_wait(&barrier);
    } while (truth_progress());
    truth_finish();
}
"""


class Program:
    """Naming a function as the case really makes all that it calls faster."""

    def __init__(self):
        self.text, self.chance, self.leaves = ['#include "truth.h"'], random.Random(1), 0
        self.subtrees = []

    def define(self, name, body):
        self.text.append(f"__attribute__((noipa)) static void {name}(double scale)\n{{\n{body}}}")
        return name

    def leaf(self):
        self.leaves += 1
        return self.define(f"leaf{self.leaves}",
                           f"\tWORK(about(scale * {self.chance.uniform(6, 14):.1f}));\n")

    def caller(self, name, callees):
        return self.define(name, f'\tscale = is_case("{name}") ? target(scale) : scale;\n' +
                           "".join(f"\t{callee}(scale);\n" for callee in callees))

    def subtree(self, name, callees):
        self.subtrees.append(name)
        return self.caller(name, callees)

    def of_leaves(self, count):
        return [self.leaf() for _ in range(count)]


def generate(path):
    program = Program()
    helper = program.caller("helper", program.of_leaves(80))
    parts = [program.subtree(f"part{part}", [
        program.subtree(f"part{part}_{branch}",
                        program.of_leaves(3 + part * (branch + 1) + part * part // 3))
        for branch in range(BRANCHES)]) for part in range(PARTS)]
    program.caller("pace", [*parts, program.subtree("paced_helper", [helper])])
    program.caller("slack", [program.subtree("spare", program.of_leaves(50)),
                             program.subtree("slack_helper", [helper])])
    path.write_text("\n".join(program.text) + ENDING)
    return program


def results(profile, *options):
    return json.loads(subprocess.check_output([COZ, "report", "--json", *options,
                                               profile]))["results"]


def gains_in(profile):
    """By function, but for the helper, whose gains are by path."""
    functions = results(profile, "--by", "function")
    gains = {result["function"]: 100 * result["gain"] for result in functions}
    gains.update((result["path"][-2], 100 * result["gain"])
                 for result in results(profile, "--by", "path") if result["path"][-1] == "helper")
    return gains, max(result["own_share"] for result in functions)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        program, ways = generate(source := Path(scratch) / "flat.c"), {}
        binary = build(source, f"-I{TESTS}/truth", "-fno-optimize-sibling-calls")
        for way, seconds in SECONDS.items():
            profile = Path(scratch) / f"{way}.coz"
            run([*profiler(["-o", profile], way == "gdb"), binary], seconds)
            ways[way] = gains_in(profile)
        print(f"{len(program.text) - 1} functions\n{'subtree':14}{'real':>7}{'shell':>7}{'gdb':>7}")
        worst = dict.fromkeys(ways, 0)
        for name in program.subtrees:
            real, _ = real_gain([binary, name], 7, 0.15)
            print(f"{name:14}{real:7.1f}" + "".join(f"{gains[name]:7.1f}"
                                                    for gains, _ in ways.values()), flush=True)
            for way, (gains, _) in ways.items():
                worst[way] = max(worst[way], abs(gains[name] - real))
    for way, (_, share) in ways.items():
        print(f"{way}: the worst error is {worst[way]:.1f}; the largest function has {share:.2%}")
    return max(worst.values()) > BOUND or ways["shell"][1] > LARGEST_SHARE


if __name__ == "__main__":
    sys.exit(main())
