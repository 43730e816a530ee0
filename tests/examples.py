"""Searches with known answers, which the tests of several views share."""
from profiles import MILLISECOND, Requests, Search

# With no space, so that it can be a function of a Search.
MARKUP = "</script><!--<img/src=x/onerror=alert(1)>/*SCRIPT*/&amp;#a=b&row=%41|`*_[x](y)\\;\""


def server(seed=0):
    """`main` sets the pace, and `scan` in another thread is hot for nothing."""
    run = Search({"main": {"serve parse": 0.3, "serve parse copy": 0.1, "serve store copy": 0.2,
                           "serve log": 0.1},
                  "helper": {"scan": 0.7, "scan copy": 0.1}}, seed)
    run.add_wait("main", "serve flush", 0.3)
    return run.test("main", 0.5, 0.5, trials=20).test("helper", 0.5, 0, trials=20).test(
        "parse", 0.5, 0.2).test("scan", 0.5, 0)


def knee():
    """`left` gains up to a fifth, and then `right` takes over."""
    run = Search({"main": {"left": 0.95}, "other": {"right": 0.75}})
    for name in "main", "left":
        for speedup in 0.15, 0.25, 0.5, 0.75:
            run.test(name, speedup, min(0.95 * speedup, 0.2))
    return run.test("other", 0.5, 0).test("right", 0.5, 0).test("left right", 0.5, 0.475)


def rare_tail(seed=0, trials=30, usual=1, rare=20):
    """`usual` takes that many ms of each request, and `rare` of one in 25."""
    def latency(chance):
        unit = chance.uniform(0.8, 1.2) * MILLISECOND
        return {"rest": unit, "usual": usual * unit, "rare": (chance.random() < 0.04) * rare * unit}

    rates = {"usual": usual, "rare": 0.04 * rare, "rest": 1}
    run = Requests({"main": {name: rate / sum(rates.values()) for name, rate in rates.items()}},
                   latency, seed)
    for name in "main", "usual", "rare", "rest":
        run.test(name, 0.5, trials=trials)
    return run
