"""Ten real programs give their usual results when coz attaches to them while they are busy.

It skips what is not installed. Servers listen on loopback.
"""
import hashlib
import os
import random
import shutil
import socket
import threading
import time
import unittest

from harness import PATIENCE, Case, free_port, is_listening, wait_until
from processes import children

ATTACHES = 3


class Busy(Case):
    def setUp(self):
        super().setUp()
        self.addCleanup(self.remove_folder)

    def program(self, name):
        return self.require(shutil.which(name, path="/usr/bin:/usr/sbin"), name)

    def attach(self, pid, point):
        for _ in range(ATTACHES):
            self.coz("attach", "-q", "-p", point, "--duration", "600ms", pid)
        report = self.report()
        self.assertTrue(self.experiments(), report["warnings"])
        print(f"\n| {self.id().split('.test_')[1]} | {report['points'][0]['visits']:,} | "
              f"{len(self.experiments())} |")

    def compare(self, point, name, *arguments):
        digests = []
        for is_profiled in False, True:
            with open(self.folder / "output", "w+b") as output:
                process = self.start(self.program(name), *arguments, stdout=output)
                if is_profiled:
                    time.sleep(0.5)
                    self.attach(process.pid, point)
                    self.assertIsNone(process.poll(), "it ended too soon")
                self.assertEqual(process.communicate(timeout=PATIENCE)[1], "")
                self.assertEqual(process.returncode, 0)
                output.seek(0)
                digests.append(hashlib.file_digest(output, "sha256").digest())
        self.assertEqual(*digests)

    def write_text(self):
        words = [os.urandom(4).hex() for _ in range(5000)]
        (self.folder / "text").write_text(" ".join(random.choices(words, k=3000000)))

    def test_xz(self):
        self.write_text()
        self.compare("lzma_block_header_encode", "xz", "-T2", "-6", "--block-size=50k", "-c",
                     *["text"] * 3)

    def test_pigz(self):
        self.write_text()
        self.compare("deflate", "pigz", "-p2", "-9", "-c", *["text"] * 16)

    def test_sqlite(self):
        self.compare("sqlite3_value_text", "sqlite3", ":memory:",
                     "with recursive n(i) as (select 1 union all select i + 1 from n limit 1.5e7) "
                     "select sum(length(upper(hex(i)))) from n")

    def test_python(self):
        self.compare("PyLong_FromString", "python3", "-c", """import json, multiprocessing.pool
def work(n): return len(json.loads(json.dumps(list(range(n)))))
print(sum(multiprocessing.pool.ThreadPool(3).map(work, range(11000))))""")

    def test_perl(self):
        self.compare("Perl_pp_sort", "perl", "-Mthreads", "-e", """print $_->join for map {
            threads->create(sub { my $n; $n += (sort 1 .. $_ % 500)[-1] for 1 .. 2e5; $n })
            } 1, 2""")

    def test_ruby(self):
        self.compare("rb_ary_sort_bang", "ruby", "-e", """p 2.times.map { Thread.new {
            (1..80000).sum { |n| Fiber.new { (0..n % 500).map(&:to_s).sort.size }.resume } }
            }.map(&:value)""")

    def test_node(self):
        self.compare("uv_fs_stat", "node", "-e", """(async () => { let sum = 0;
            for (let i = 0; i < 2e5; i++) sum += (await fs.promises.stat("/usr")).isDirectory();
            console.log(sum) })()""")

    def test_java(self):
        (self.folder / "Sums.java").write_text("""class Sums {
            public static void main(String[] words) {
                System.out.println(java.util.stream.IntStream.range(0, 4000000).parallel()
                    .mapToLong(n -> ("" + n).repeat(n % 500).hashCode() +
                        new java.io.File("/").length()).sum());
            } }""")
        self.compare("Java_java_io_UnixFileSystem_getLength", "java", "Sums.java")

    def converse(self, port, request, is_right, pid, point):
        """Keeps the server busy, and checks each reply."""
        is_over, outcomes = threading.Event(), []

        def ask():
            outcomes.append(False)
            with socket.create_connection(("127.0.0.1", port)) as peer, peer.makefile("rb") as said:
                while not is_over.is_set():
                    peer.sendall(request * 20)
                    outcomes.extend(is_right(said) for _ in range(20))
            outcomes[0] = True

        wait_until(lambda: is_listening(port), "the server")
        (client := threading.Thread(target=ask)).start()
        try:
            self.attach(pid(), point)
        finally:
            is_over.set()
            client.join()
        self.assertTrue(len(outcomes) > 100 and all(outcomes))

    def test_memcached(self):
        port, reply = free_port(), b"STORED\r\nVALUE k 0 1\r\nv\r\nEND\r\n"
        server = self.start(self.program("memcached"), "-l", "127.0.0.1", "-p", port, "-U", 0,
                            *["-u", "root"] * (os.getuid() == 0))
        self.converse(port, b"set k 0 0 1\r\nv\r\nget k\r\n",
                      lambda said: said.read(len(reply)) == reply, lambda: server.pid, "sendmsg")

    def test_nginx(self):
        port = free_port()
        temporary = "".join(f"{kind}_temp_path {self.folder};" for kind in
                            ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.folder / "conf").write_text(
            f"daemon off; pid pid; events {{}} http {{ access_log off; keepalive_requests 9999999;"
            f"{temporary} server {{ listen 127.0.0.1:{port}; return 200 'a page\\n'; }} }}")
        server = self.start(self.program("nginx"), "-p", self.folder, "-c", "conf", "-e", "errors")

        def is_page(said):
            while said.readline().strip():
                pass
            return said.readline() == b"a page\n"

        self.converse(port, b"GET / HTTP/1.1\r\nHost: here\r\n\r\n", is_page,
                      lambda: wait_until(lambda: children(server.pid), "a worker")[0],
                      "ngx_http_process_request")


if __name__ == "__main__":
    unittest.main()
