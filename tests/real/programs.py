"""Real programs give their usual results when profiled, and give a profile.

It needs memcached, nginx, xz and rustc, and skips what is missing. Servers listen on loopback.
"""
import http.client
import os
import random
import shutil
import signal
import socket
import time
import unittest
from pathlib import Path

from harness import COZ, PATIENCE, SOURCE, Case, build, free_port, is_listening, wait_until
from real.redis import SERVER

SECONDS = 6


class Programs(Case):
    def setUp(self):
        super().setUp()
        self.addCleanup(self.remove_folder)
        self.folder.chmod(0o777)
        self.port = free_port()

    def program(self, name):
        return self.require(shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin"), name)

    def assertProfiled(self, name, outcome):
        report = self.report()
        self.assertGreater(report["experiments"], 3)
        self.assertTrue(report["results"], report["warnings"])
        best = report["results"][0]
        print(f"\n| {name} | {outcome} | {report['points'][0]['visits']:,} | "
              f"{report['experiments']} | {best['function']}, {best['verdict']} |")

    def serve(self, options, *command):
        server = self.start(COZ, "run", *options, "---", *command)
        wait_until(lambda: server.poll() is not None or is_listening(self.port), "the server")
        self.assertIsNone(server.poll())
        return server

    def for_a_while(self, request):
        end, count = time.monotonic() + SECONDS, 0
        while time.monotonic() < end:
            request(count := count + 1)
        return count

    def shut_down(self, server):
        server.send_signal(signal.SIGTERM)
        server.communicate(timeout=PATIENCE)
        self.assertEqual(server.returncode, 0)

    def test_redis_with_a_background_save(self):
        tool = Path(self.require(SERVER, "redis-server")).with_name
        server = self.serve(["-p", "processCommand"], SERVER, "--bind", "127.0.0.1", "--port",
                            self.port, "--save", "", "--logfile", "log", "--enable-debug-command",
                            "yes")

        def ask(*words):
            return self.execute(tool("redis-cli"), "-p", self.port, *words).stdout

        def work_and_save(_):
            self.execute(tool("redis-benchmark"), "-p", self.port, "-t", "set,hset", "-r", 99999,
                         "-n", 200000, "-P", 16, "-q")
            ask("bgsave")
            wait_until(lambda: "rdb_bgsave_in_progress:0" in ask("info"), "the save")

        saves = self.for_a_while(work_and_save)
        digest = ask("debug", "digest")
        self.assertEqual([ask("debug", "reload", "nosave"), ask("debug", "digest")],
                         ["OK\n", digest])
        self.shut_down(server)
        self.assertProfiled("redis-server", f"{saves} background saves; the last reloads the same")

    def test_memcached(self):
        server = self.serve(["-p", "sendmsg"], self.program("memcached"), "-l", "127.0.0.1", "-p",
                            self.port, "-U", 0, "-t", 2, *["-u", "nobody"] * (os.getuid() == 0))
        with socket.create_connection(("127.0.0.1", self.port)) as peer, \
                peer.makefile("rb") as said:
            def set_and_get(n):
                peer.sendall(b"set k 0 0 9 noreply\r\n%09d\r\nget k\r\n" % n * 50)
                expected = b"VALUE k 0 9\r\n%09d\r\nEND\r\n" % n * 50
                self.assertEqual(said.read(len(expected)), expected)

            count = self.for_a_while(set_and_get)
        self.shut_down(server)
        self.assertProfiled("memcached", f"{50 * count:,} values read back")

    def test_nginx_with_workers(self):
        page = b"a line\n" * 20000
        (self.folder / "page").write_bytes(page)
        temporary = "".join(f"{kind}_temp_path {self.folder};" for kind in
                            ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.folder / "conf").write_text(
            f"daemon off; worker_processes 2; pid pid; events {{}} http {{ access_log off; "
            f"{temporary} server {{ listen 127.0.0.1:{self.port}; root {self.folder}; }} }}")
        server = self.serve(["-p", "ngx_http_process_request"], self.program("nginx"), "-p",
                            self.folder, "-c", "conf", "-e", "errors")
        client = http.client.HTTPConnection("127.0.0.1", self.port)
        self.addCleanup(client.close)

        def fetch(_):
            client.request("GET", "/page")
            self.assertTrue(client.getresponse().read() == page)

        count = self.for_a_while(fetch)
        self.shut_down(server)
        self.assertEqual(self.visits(), {"ngx_http_process_request": count})
        self.assertProfiled("nginx, 2 workers", f"{count:,} pages, each counted")

    def test_xz(self):
        words = [os.urandom(4).hex() for _ in range(5000)]
        (self.folder / "text").write_text(" ".join(random.choices(words, k=3000000)))
        command = [self.program("xz"), "-T2", "-3", "--block-size=100k", "-kf", "text"]
        self.execute(*command)
        usual = (self.folder / "text.xz").read_bytes()
        self.coz("run", "-p", "lzma_block_header_encode", "-b", "%liblzma%", "---", *command)
        self.assertTrue((self.folder / "text.xz").read_bytes() == usual)
        self.assertProfiled("xz -T2", "the same bytes")

    def test_make(self):
        def make(*profiler):
            self.execute("make", "-s", "clean")
            self.execute(*profiler, "make", "-s", "-j2")
            return (self.folder / "cli/coz").read_bytes()

        self.execute(SOURCE / "configure", "-q")
        self.assertTrue(make() == make(COZ, "run", "-p", "fopen", "---"))
        self.assertProfiled("make -j2", "the same coz")

    def test_a_rust_program(self):
        self.program("rustc")
        program = build("rounds.rs")
        self.assertEqual(self.coz("run", "-p", "Till::ring", "--repeat", 5, "---", program).stdout,
                         5 * self.execute(program).stdout)
        self.assertProfiled("a Rust program", "the same output")


if __name__ == "__main__":
    unittest.main()
