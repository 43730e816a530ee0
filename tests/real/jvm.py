"""Real Java programs get answers, and no JVM is harmed."""
import itertools
import json
import os
import time
import unittest
from pathlib import Path

from harness import COZ, PATIENCE, Case, conda_program
from java import COLLECTORS, JDKS, ask, real_program

SOAK_SECONDS = int(os.environ.get("SOAK_SECONDS", 600))
SETUPS = list(itertools.product(JDKS.values(), COLLECTORS.values()))
CHURN_POINTS = "-p", "Churn.round", "-p", "Guest.applyAsLong", "--begin", "Churn.round", "--end", \
    "Churn.Guest.<init>"

KOTLIN = """package acme

inline fun mix(seed: Long, rounds: Int): Long {
    var value = seed
    repeat(rounds) { value = value * 31 + (value ushr 7) }
    return value
}

fun price(item: Long): Long {
    return mix(item, 6000)
}

fun main() {
    println((1..200000L).map { price(it) }.sum())
}
"""


class Jvms(Case):
    def setUp(self):
        super().setUp()
        self.addCleanup(lambda: self._outcome.success and self.remove_folder())

    def serve(self, *command):
        process = self.start(*command)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def assertEndsWell(self, process):
        self.assertEqual(process.communicate("", timeout=PATIENCE)[0], "")
        self.assertEqual(process.returncode, 0)
        self.assertEqual(list(self.folder.glob("hs_err*")), [])

    def test_h2_gives_the_same_results_and_exact_counts(self):
        expected = self.execute(*real_program("Bank"), input="20000\n").stdout
        for java, options in SETUPS:
            done = self.coz("run", "-p", "Bank.serve", "-p", "JdbcPreparedStatement.executeUpdate",
                            "--wait", 0, "---", *real_program("Bank", java, options),
                            input="20000\n")
            self.assertEqual((done.stdout, set(self.visits().values())), (expected, {40000}))
            self.profile.unlink()

    def test_answers(self):
        for name, point in ("Bank", "Bank.serve"), ("Search", "Search.query"):
            coz = self.serve(COZ, "run", "-p", point, "--duration", 30, "---", *real_program(name),
                             "busy")
            coz.wait(PATIENCE)
            coz.communicate()
            print(self.coz("report", env={"COLUMNS": "110"}).stdout, flush=True)
            self.assertEqual(self.report()["results"][0]["verdict"], "helps")
            self.profile.unlink()

    def test_a_hundred_attaches(self):
        for java, options in SETUPS:
            jvm = self.serve(*real_program("Churn", java, ["-Xmx200m", *options]), "busy")
            for turn in range(13):
                self.coz("attach", *CHURN_POINTS, "--wait", 0, "--duration",
                         f"{50 + 80 * turn}ms", jvm.pid)
                time.sleep(turn % 3 * 0.02)
            self.assertGreater(self.visits()["Churn.round"], 0)
            self.assertGreater(ask(jvm, 0), 0)
            self.assertEndsWell(jvm)
            self.profile.unlink()

    def test_soak(self):
        """All of them at once, which also makes for odd moments."""
        runs = [self.serve(COZ, "run", "-q", *CHURN_POINTS, "--wait", 0, "-o", f"{number}.coz",
                           "---", *real_program("Churn", java, ["-Xmx200m", *options]), "busy")
                for number, (java, options) in enumerate(SETUPS)]
        time.sleep(SOAK_SECONDS)
        print(f"{sum(ask(run, 0) for run in runs):,} class loaders", flush=True)
        for run in runs:
            self.assertEndsWell(run)

    def test_kotlin_has_its_own_file_and_lines(self):
        compiler = self.require(conda_program("kotlin", "kotlinc"), "Kotlin")
        (self.folder / "Prices.kt").write_text(KOTLIN)
        self.execute(compiler, "Prices.kt", "-include-runtime", "-d", "prices.jar",
                     env={"CONDA_PREFIX": str(Path(compiler).parent.parent)})
        self.coz("run", "-p", "Prices.kt:10", "--wait", 0, "---", "java", "-jar", "prices.jar")
        self.assertEqual(self.visits(), {"Prices.kt:10": 200000})
        row = json.loads(self.coz("prof", "--json").stdout)["rows"][0]
        self.assertEqual((row["location"], row["function"]),
                         ("acme/Prices.kt:10", "acme.PricesKt.price"))
        self.assertSays(self.coz("prof").stdout, "return mix(item, 6000)")


if __name__ == "__main__":
    unittest.main()
