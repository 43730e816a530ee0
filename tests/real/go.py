"""Go's own tests while they are profiled, and Debian's caddy under load."""
import gzip
import http.client
import multiprocessing
import re
import subprocess
import time
import unittest

from harness import (COZ, GOS, SOURCE, TOOLS, Case, free_port, go_environment, is_listening,
                     wait_until)
from processes import footprint

CADDY = TOOLS / "caddy/usr/bin/caddy"
POINT = "caddyhttp.(*Server).ServeHTTP"
PAGE = (SOURCE / "docs/internals.md").read_bytes()
CYCLES = 100


class Suites(Case):
    def results(self, *command, folder):
        done = self.execute(*command, "-test.v", "-test.short", cwd=folder, status=None, patience=8,
                            env=go_environment(True))
        return {name: outcome
                for outcome, name in re.findall(r"--- (PASS|FAIL|SKIP): (\S+)", done.stdout)}

    def compare(self, package):
        self.addCleanup(self.remove_folder)
        for label, go in GOS.items():
            with self.subTest(label):
                env = go_environment(False)
                root = self.execute(self.require(go, "this Go"), "env", "GOROOT", env=env).stdout
                folder, program = f"{root.strip()}/src/{package}", self.folder / label
                self.execute(go, "test", "-c", "-o", program, package, env=env)
                alone = self.results(program, folder=folder)
                profiled = self.results(COZ, "run", "-q", "-o", self.profile, "-s", "%", "-p",
                                        "runtime.execute", "---", program, folder=folder)
                trials = sum(record["speedup"] != "0.00" for record in self.experiments())
                self.profile.unlink()
                print(f"\n| {package}, {label} | {len(alone)} | {trials} |", flush=True)
                self.assertTrue(alone and trials)
                self.assertEqual({name: (outcome, profiled.get(name))
                                  for name, outcome in alone.items()
                                  if profiled.get(name) != outcome}, {})

    def test_sync(self):
        self.compare("sync")

    def test_signal(self):
        self.compare("os/signal")

    def test_runtime(self):
        self.compare("runtime")


def ask(port, answered):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    deadline = time.monotonic() + 900
    while time.monotonic() < deadline:
        connection.request("GET", "/page.txt", headers={"Accept-Encoding": "gzip"})
        assert gzip.decompress(connection.getresponse().read()) == PAGE
        answered.value += 1


class Caddy(Case):
    def setUp(self):
        super().setUp()
        self.addCleanup(self.remove_folder)
        if not CADDY.exists():
            subprocess.run("apt-get download -qq caddy && dpkg -x caddy_*.deb caddy; rm -f caddy_*",
                           shell=True, cwd=TOOLS)
        port = free_port()
        (self.folder / "page.txt").write_bytes(PAGE)
        (self.folder / "Caddyfile").write_text(
            f"{{\n\tadmin off\n}}\nhttp://:{port} {{\n\tbind 127.0.0.1\n\tencode gzip\n"
            "\tfile_server\n}\n")
        self.server = self.start(self.require(CADDY, "Debian's caddy"), "run",
                                 env={"HOME": str(self.folder)})
        wait_until(lambda: is_listening(port), "caddy")
        self.answered = multiprocessing.RawValue("l")
        self.client = multiprocessing.Process(target=ask, args=(port, self.answered))
        self.client.start()
        self.addCleanup(self.client.kill)
        wait_until(lambda: self.answered.value, "the load")

    def test_an_answer_in_30_seconds(self):
        print(self.coz("attach", "-p", POINT, "--duration", "30s", self.server.pid).stderr)
        self.assertEqual(self.report()["results"][0]["verdict"], "helps")

    def test_attaches_under_load(self):
        def remains():
            return footprint(self.server.pid, CADDY) | {"threads": None}

        before = remains()
        for _ in range(CYCLES):
            self.coz("attach", "-q", "-p", POINT, "--duration", "100ms", self.server.pid)
            self.assertEqual(remains(), before)
        self.assertTrue(self.client.is_alive())
        print(f"\n{CYCLES} attaches: {self.visits()[POINT]:,} visits, and "
              f"{self.answered.value:,} requests, all answered rightly")


if __name__ == "__main__":
    unittest.main()
