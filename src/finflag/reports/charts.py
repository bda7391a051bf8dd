"""A study's charts, as SVG. They hold only methods' titles and numbers, never a user's text."""

from typing import Any

import altair as alt
import numpy as np
import vl_convert
from markupsafe import Markup

Methods = dict[str, dict[str, Any]]

_BLUE, _ORANGE, _GREY = "#1f5fa8", "#c2620a", "#6b7480"
_PADDING = {"left": 28, "right": 5, "top": 5, "bottom": 5}
_COLOUR = alt.Color("is_flag:N", legend=None).scale(domain=[True, False], range=[_BLUE, _GREY])


def _svg(chart: Any) -> Markup:
    # The layout is for Arial's widths. The padding leaves room for a reader's wider stand-in.
    styled = (
        chart.configure(font="Helvetica, Arial, sans-serif", background="transparent", padding=_PADDING)
        .configure_view(stroke=None)
        .configure_axis(
            labelFontSize=11,
            titleFontSize=12,
            titleFontWeight="normal",
            gridColor="#e8ebef",
            domain=False,
            ticks=False,
            labelPadding=6,
            labelLimit=220,
        )
        .configure_header(labelFontSize=12, labelFontWeight="bold", labelLimit=0)
        .configure_legend(orient="top", title=None, labelFontSize=12, labelLimit=0, columnPadding=40)
    )
    return Markup(vl_convert.vegalite_to_svg(styled.to_dict(validate=False)))


def _data(rows: list[dict[str, Any]]) -> dict[str, Any]:
    return {"values": rows}


def _about(name: str, method: dict[str, Any]) -> dict[str, Any]:
    return {"method": method["title"], "is_flag": name == "flag"}


def _forest(rows: list[dict[str, Any]], title: str, reference: float, labelled: bool) -> Any:
    base = alt.Chart(_data(rows)).encode(
        alt.Y("method:N", sort=None, title=None, axis=alt.Axis(labels=labelled)), _COLOUR
    )
    across = alt.X("low:Q", title=title).scale(zero=False, padding=12).axis(tickCount=5)
    line = alt.Chart(_data([{"at": reference}])).mark_rule(strokeDash=[4, 3], color="#222").encode(x="at:Q")
    dots = base.mark_point(filled=True, size=70, opacity=1).encode(x="value:Q")
    return (base.mark_rule(size=2).encode(across, x2="high:Q") + dots + line).properties(
        width=360, height=alt.Step(26)
    )


def intervals(methods: Methods) -> Markup:
    def panel(measure: str, title: str, labelled: bool) -> Any:
        rows = [
            _about(name, each)
            | {"value": each[measure]}
            | dict(zip(("low", "high"), each["intervals"][measure] or (), strict=False))
            for name, each in methods.items()
        ]
        return _forest(rows, title, methods["majority"][measure] or 0.5, labelled)

    return _svg(panel("auc", "AUC", True) | panel("accuracy", "Accuracy", False))


def _panels(rows: list[dict[str, Any]], *layers: Any, scales: Any = "shared") -> Markup:
    """A small chart for each method, in the order of the rows."""
    titles = list(dict.fromkeys(row["method"] for row in rows))
    width, height = (380, 220) if len(titles) <= 2 else (185, 160)
    layered = alt.layer(*layers, data=_data(rows)).properties(width=width, height=height)
    faceted = layered.facet(alt.Facet("method:N", sort=titles, title=None), columns=4).resolve_scale(
        x=scales, y=scales
    )
    return _svg(faceted.resolve_axis(x="independent"))


def roc(methods: Methods) -> Markup:
    rows = [
        _about(name, each) | {"false": false, "true": true}
        for name, each in methods.items()
        for false, true in zip(np.linspace(0, 1, len(each["roc"])).tolist(), each["roc"], strict=True)
    ]
    base = alt.Chart().encode(alt.X("false:Q", title="False positives").axis(tickCount=3))
    curve = base.mark_line().encode(alt.Y("true:Q", title="True positives").axis(tickCount=3), _COLOUR)
    return _panels(rows, curve, base.mark_line(strokeDash=[4, 3], size=1, color="#222").encode(y="false:Q"))


def calibration(methods: Methods) -> Markup:
    rows = [_about(name, each) | point for name, each in methods.items() for point in each["calibration"]]
    values = [row[key] for row in rows for key in ("predicted", "observed")]
    ends = [max(min(values) - 0.02, 0), min(max(values) + 0.02, 1)]
    rows += [_about(name, each) | {"diagonal": end} for name, each in methods.items() for end in ends]
    scale, axis = alt.Scale(domain=ends, nice=False), alt.Axis(tickCount=4)
    dots = (
        alt.Chart()
        .mark_point(filled=True, size=40, opacity=1)
        .encode(
            alt.X("predicted:Q", title="Stated probability", scale=scale, axis=axis),
            alt.Y("observed:Q", title="Observed share", scale=scale, axis=axis),
            _COLOUR,
        )
    )
    diagonal = (
        alt.Chart()
        .transform_filter("isValid(datum.diagonal)")
        .mark_line(strokeDash=[4, 3], size=1, color="#222")
    )
    return _panels(rows, dots, diagonal.encode(x="diagonal:Q", y="diagonal:Q"))


def learning(methods: Methods) -> Markup | None:
    """The chosen setting's first seed, on the last fold."""
    rows = [
        {"method": each["title"], "epoch": epoch["epoch"], "part": part, "loss": epoch[key]}
        for each in methods.values()
        for epoch in [trial for trial in each["trials"] if trial["chosen"]][-1]["runs"][0]["epochs"]
        for part, key in (("Training", "train_loss"), ("Validation", "validation_loss"))
    ]
    lines = (
        alt.Chart()
        .mark_line(point=alt.OverlayMarkDef(size=18))
        .encode(
            alt.X("epoch:Q", title="Epoch")
            .axis(tickMinStep=1, tickCount=4, format="d")
            .scale(zero=False, nice=False),
            alt.Y("loss:Q", title="Loss").scale(zero=False).axis(tickCount=4),
            alt.Color("part:N").scale(range=[_GREY, _ORANGE]),
        )
    )
    return _panels(rows, lines, scales="independent") if rows else None


def quintiles(methods: Methods) -> Markup | None:
    kinds = {
        "reaction_return": "Reaction: starts before the call",
        "tradable_return": "Tradable: starts after it",
    }
    rows = [
        {"method": each["title"], "kind": kind, "fifth": fifth, "mean": mean}
        | dict(zip(("low", "high"), ends or (), strict=False))
        for each in methods.values()
        if each["quintiles"]
        for key, kind in kinds.items()
        for fifth, (mean, ends) in enumerate(
            zip(each["quintiles"][key]["means"], each["quintiles"][key]["intervals"], strict=True), 1
        )
    ]
    base = alt.Chart().encode(alt.X("fifth:O", title="Fifth by score").axis(labelAngle=0), xOffset="kind:N")
    bars = base.mark_bar().encode(
        alt.Y("mean:Q", title="Mean return").axis(format="~%", tickCount=5),
        alt.Color("kind:N").scale(range=[_BLUE, _ORANGE]),
    )
    return _panels(rows, bars, base.mark_rule(color="#222").encode(y="low:Q", y2="high:Q")) if rows else None
