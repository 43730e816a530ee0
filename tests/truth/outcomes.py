"""Holds reported gains, with their intervals and verdicts, against real ones. All are in points."""
import statistics
from typing import NamedTuple


class Skipped(SystemExit):
    """Ends a benchmark that this machine cannot run, which neither fails nor passes."""


class Outcome(NamedTuple):
    error: float = 100
    holds: bool = False
    reach: float = 100
    misleads: bool = False
    cell: str = f"{'no data':41}"


def median_and_doubt(gains):
    """With the half width of its 95% interval."""
    low, middle, high = statistics.quantiles(gains, n=4) if gains[1:] else gains * 3
    return middle, 1.57 * (high - low) / len(gains) ** 0.5


def judge(result, real, doubt, most_error):
    """A verdict misleads if it has the wrong sign, or a gain that is over `most_error` off."""
    if not result or result["gain"] is None:
        return Outcome()
    gain, low, high = (100 * value for value in (result["gain"], *result["gain_interval"]))
    sign = {"helps": 1, "hurts": -1}.get(result["verdict"], 0)
    holds = low - doubt <= real <= high + doubt
    return Outcome(
        abs(gain - real), holds, (high - low) / 2,
        sign * real < -doubt or (sign != 0 and abs(gain - real) > most_error),
        f"{gain:6.1f} ({low:5.1f} to {high:5.1f}){' ' if holds else '*'}{gain - real:+5.1f} "
        f"{result['verdict']:11}")


def sum_up(name, outcomes, most_mean, held=0.9):
    """Returns whether they fail."""
    errors, holds, reaches, misleads, _ = zip(*outcomes)
    print(f"{name}: mean error {statistics.mean(errors):.1f} (at most {most_mean:.1f}), worst "
          f"{max(errors):.1f}; {sum(holds)} of {len(holds)} intervals hold, with a median half "
          f"width of {statistics.median(reaches):.1f}; {sum(misleads)} verdicts mislead",
          flush=True)
    return (statistics.mean(errors) > most_mean or sum(holds) < held * len(holds)
            or any(misleads))
