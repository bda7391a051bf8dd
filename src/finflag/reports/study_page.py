"""``report.html``, made from ``results.json`` alone."""

from collections import defaultdict
from typing import Any

from finflag.documents.omissions import Omission
from finflag.reports import charts
from finflag.reports.pages import render


def _varied(trials: list[dict[str, Any]]) -> list[str]:
    """The settings that tell a method's trials apart, or for a single trial the ones that matter most."""
    first = trials[0]["setting"]
    differing = [key for key in first if any(trial["setting"].get(key) != first[key] for trial in trials)]
    return (
        differing
        or [key for key in ("layers", "heads", "width", "learning_rate") if key in first]
        or list(first)
    )


def study_page(results: dict[str, Any]) -> str:
    methods = results["methods"]
    readers = {name: each for name, each in methods.items() if name != "majority"}
    drawn: dict[str, Any] = {"intervals": charts.intervals(methods)}
    if readers:
        drawn |= {
            chart.__name__: chart(readers)
            for chart in (charts.calibration, charts.learning, charts.quintiles)
        }
    if readers and methods["majority"]["roc"]:
        drawn["roc"] = charts.roc(readers)
    left_out = defaultdict(list)
    for omission in (Omission(**each) for each in results["left_out"]):
        left_out[omission.kind].append(omission)
    varied = {name: _varied(each["trials"]) for name, each in methods.items()}
    return render("study.html", **results | {"left_out": left_out}, charts=drawn, varied=varied)
