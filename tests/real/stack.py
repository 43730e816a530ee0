"""nginx in front of a backend that uses redis, started apart and joined, against a real change."""
import os
import re
import shutil
import unittest

from harness import COZ, PATIENCE, Case, build, end_group, free_port, is_listening, wait_until
from truth import outcomes

NGINX = shutil.which("nginx", path="/usr/sbin")
SETTINGS = """daemon off; pid nginx.pid; events {} http { access_log off;
    upstream backend { server 127.0.0.1:%d; keepalive 16; keepalive_requests 99999999; }
    server { listen 127.0.0.1:%d; keepalive_requests 99999999; location / {
        proxy_pass http://backend; proxy_http_version 1.1; proxy_set_header Connection ""; } } }"""
ROUNDS, SECONDS, PAIRS, WITHIN = 120000, 30, 15, 4
# Left to itself the scheduler keeps all on one core in some runs, and the real gain then differs.
BACKENDS_CORE, OTHER_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
ON_BACKENDS_CORE = "taskset", "-c", BACKENDS_CORE


class Stack(Case):
    def setUp(self):
        super().setUp()
        os.sched_setaffinity(0, {OTHER_CORE})
        for program in NGINX, shutil.which("redis-server"), shutil.which("wrk"):
            self.require(program, "nginx-light, redis-server and wrk")
        self.addCleanup(self.remove_folder)
        self.ports = front, middle, store = [free_port() for _ in range(3)]
        (self.folder / "nginx.conf").write_text(SETTINGS % (middle, front))
        self.nginx = [NGINX, "-p", self.folder, "-e", "errors", "-c", "nginx.conf"]
        self.redis = ["redis-server", "--bind", "127.0.0.1", "--port", store, "--save", ""]
        self.backend = [build("real/backend.c"), middle, store]
        self.wrk = f"wrk -t1 -c8 http://127.0.0.1:{front}/"

    def time_of_request(self, rounds):
        backend = self.start(*ON_BACKENDS_CORE, *self.backend, rounds)
        wait_until(lambda: all(map(is_listening, self.ports)), "the servers")
        output = self.execute(*self.wrk.split(), "-d1s").stdout
        end_group(backend)
        self.assertNotIn("Non-2xx", output)
        return 1 / float(re.search(r"Requests/sec:\s*(\S+)", output)[1])

    def real_gain(self):
        servers = [self.start(*self.nginx), self.start(*self.redis)]
        gains = [100 * (1 - self.time_of_request(ROUNDS // 2) / self.time_of_request(ROUNDS))
                 for _ in range(PAIRS)]
        for server in servers:
            end_group(server)
        return outcomes.median_and_doubt(gains)

    def test_the_answer_comes_true(self):
        real, doubt = self.real_gain()
        join = [COZ, "run", "--join", self.folder.name]
        first = self.start(*ON_BACKENDS_CORE, *join, "-p", "send_reply", "--duration", SECONDS,
                           "--load",
                           f"sleep 1; taskset -c {OTHER_CORE} {self.wrk} -d{2 * SECONDS}s",
                           "---", *self.backend, env={"COLUMNS": "100"})
        wait_until(self.profile.exists, "the first")
        for server in self.redis, self.nginx:
            self.start(*join, "---", *server)
        print(first.communicate(timeout=PATIENCE)[1])
        print(self.coz("report", "--by", "thread", env={"COLUMNS": "100"}).stdout)
        best = next(result for result in self.report("--by", "function")["results"]
                    if result["own_share"] > result["cpu_share"] / 2)
        outcome = outcomes.judge(best, real, doubt, WITHIN)
        print(f"Halving make_token really gains {real:.1f} ±{doubt:.1f}; predicted {outcome.cell}")
        self.assertEqual((best["function"], best["service"], best["verdict"]),
                         ("make_token", "backend", "helps"))
        self.assertLessEqual(outcome.error, WITHIN)


if __name__ == "__main__":
    unittest.main()
