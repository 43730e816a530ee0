"""A hundred kills and fifty hangs of nodes and links, at random moments. It needs root.

A front and a back run on two machines. Each must give every reply rightly, be at its full pace a
second after the fault, and end as it would have. No finished experiment may be lost.
"""
import os
import random
import signal
import statistics
import time
import unittest
from pathlib import Path

from harness import COZ, PATIENCE, Case, build, wait_until
from machines import Network, can_make_network
from processes import children, name_of

FAULTS, LEAST_PACE = 150, 0.8
# A pause halves the pace. The program's pace also varies by itself, so it gets several looks.
LOOKS, LOOK_SECONDS = 2, 0.1


def parent(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[1])


def descendants(pid):
    for child in children(pid):
        yield child
        yield from descendants(child)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except OSError:
        return False


def pace(pid):
    """The front waits once for each request."""
    def waits():
        return int(Path(f"/proc/{pid}/status").read_text().split()[-3])

    before = waits()
    time.sleep(LOOK_SECONDS)
    return (waits() - before) / LOOK_SECONDS


class Links(Case):
    def start_service(self, number, name, *arguments, options=()):
        """Gives its gateway, and the ids of all that stands between us and the program."""
        network = self.network
        # The shell outlives any coz, to tell how the program ended.
        script = 'cd "$0"; "$@" >out-$2 & echo $$ $!; wait $!; echo $? >status-$2'
        gateway = self.start(*network.inside(0), COZ, "run", "--join", self.folder, "--service",
                             name, "--on", network.on[number], *options, "---", "sh", "-c", script,
                             self.folder, build("truth/services.c"), name, *arguments)
        shell, program = map(int, gateway.stdout.readline().split())
        node = parent(shell)
        ssh, = (pid for pid in descendants(gateway.pid) if name_of(pid) == "ssh")
        return gateway, program, {"node": node, "carrier": parent(node), "ssh": ssh,
                                  "sshd": parent(parent(node)), "gateway": gateway.pid}

    def plain_pace(self, address):
        inside, services = self.network.inside, build("truth/services.c")
        back = self.start(*inside(2), services, "back", 1500, address)
        time_of_visit = self.execute(*inside(1), services, "front", 1000, 1, 2, address).stdout
        back.kill()
        back.communicate()
        return 1e6 / float(time_of_visit.split()[0])

    def fail_once(self, choices, fault, address):
        """Gives the fault, and the front's pace a second later."""
        for status in self.folder.glob("status-*"):
            status.unlink()
        first, front, near = self.start_service(1, "front", 1000, 1, PATIENCE, address,
                                                options=["-p", "request_done"])
        second, back, far = self.start_service(2, "back", 1500, address)
        director, = (pid for pid in children(first.pid) if name_of(pid) == "coz-director")
        victims = {"director": director, **{f"first {key}": pid for key, pid in near.items()},
                   **{f"second {key}": pid for key, pid in far.items()}}
        victim = choices.choice(sorted(victims))
        time.sleep(choices.random() * 1.8)
        finished = self.profile.read_bytes()
        os.kill(victims[victim], fault)
        time.sleep(1 - LOOKS * LOOK_SECONDS)
        paces = [pace(front) for _ in range(LOOKS)]
        if fault == signal.SIGSTOP:
            os.kill(victims[victim], signal.SIGCONT)
        for name, program, ending in ("front", front, signal.SIGUSR1), ("back", back, 15):
            os.kill(program, ending)
            status = self.folder / f"status-{name}"
            self.assertEqual(wait_until(lambda: status.exists() and status.read_text(), victim),
                             "0\n" if name == "front" else "143\n", victim)
        for gateway in first, second:
            gateway.communicate(timeout=PATIENCE)
        wait_until(lambda: not any(map(is_alive, victims.values())), f"all to end after {victim}")
        self.assertTrue(self.profile.read_bytes().startswith(finished))
        self.assertEqual(self.report("--all")["experiments"], len(self.experiments()))
        return f"{fault.name} to the {victim}", max(paces)

    def test_faults(self):
        if not can_make_network():
            self.skipTest("needs root, sshd, ip and /dev/net/tun")
        self.addCleanup(self.remove_folder)
        self.network = self.enterContext(Network(self.folder, 3, 100))
        choices, host = random.Random(1), self.network.addresses[2]
        usual, paces = self.plain_pace(f"{host}:1000"), []
        for number in range(FAULTS):
            fault, later = self.fail_once(choices, signal.SIGKILL if number % 3 else signal.SIGSTOP,
                                          f"{host}:{2000 + number}")
            paces.append(later / usual)
            print(f"{number + 1}: {fault}; pace {paces[-1]:.2f}", flush=True)
        self.assertNotIn("skipped-lines", self.warnings())
        print(f"{FAULTS} faults; {len(self.experiments())} experiments, all loaded; pace within a "
              f"second: median {statistics.median(paces):.2f} of the usual, least {min(paces):.2f}")
        self.assertGreater(min(paces), LEAST_PACE)


if __name__ == "__main__":
    unittest.main()
