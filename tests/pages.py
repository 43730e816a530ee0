"""What the tests of the page share."""
from browser import CHROMIUM, Browser
from harness import Case


class PageCase(Case):
    def show(self, *command, scheme="light"):
        self.require(CHROMIUM, "Chromium")
        self.coz(*(command or ["plot"]), "--no-browser", "-o", "profile.html")
        self.page = Browser(self.folder)
        self.addCleanup(self.page.close)
        self.addCleanup(lambda: self.assertEqual(self.page.complaints(), []))
        self.page.open(self.folder / "profile.html", scheme)
        self.assertEqual(self.page.requests(), [(self.folder / "profile.html").as_uri()])
        return self.page

    def text(self, selector):
        (text,) = self.page.each(selector)
        return text

    def view(self, name):
        self.page.click(f"#views [value={name}]")
        return self.page

    def chart_reader(self, chart):
        """Gives what turns a place in a chart into percentages, by the chart's own ticks."""
        def scale(axis, anchor):
            ticks = [(float(text[:-1]), place[axis]) for text, place in self.page.each(
                f"{chart} > text[text-anchor={anchor}]:not(.label)",
                f"[e.textContent, {self.page.MIDDLE}]") if text.endswith("%")]
            (low, first), (high, last) = ticks[0], ticks[-1]
            return lambda position: low + (high - low) * (position - first) / (last - first)

        x, y = scale(0, "middle"), scale(1, "end")
        return lambda place: (x(place[0]), y(place[1]))

    def assertAt(self, chart, selector, expected):
        found = sorted(map(self.chart_reader(chart),
                           self.page.each(f"{chart} {selector}", self.page.MIDDLE)))
        self.assertEqual(len(found), len(expected))
        for got, wanted in zip(sum(found, ()), sum(expected, ())):
            self.assertAlmostEqual(got, wanted, delta=2)
