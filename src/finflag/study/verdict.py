"""What a study's figures allow one to say, in plain words."""

from typing import Any

import numpy as np
from scipy import stats

from finflag.paths.fitting import NUMBERS_ALONE
from finflag.study.bootstrap import Bootstrap
from finflag.study.comparison import Figures
from finflag.study.methods import FLAG_ON_TEXT


def _gap(gain: dict[str, Any]) -> str:
    low, high = gain["auc"]["interval"]
    return f"{gain['auc']['difference']:+.3f} (95% interval {low:+.3f} to {high:+.3f})"


def _side(gain: dict[str, Any]) -> int:
    """1 where the interval lies above zero, -1 where below, and 0 where it holds zero."""
    low, high = gain["auc"]["interval"]
    return (low > 0) - (high < 0)


def _signal(methods: Figures, target: str) -> tuple[str, str]:
    """Only FLAG and the best on validation are asked: the luckiest of many would pass too often."""
    readers = {name: each for name, each in methods.items() if name != "majority"}
    favourite = min(readers.values(), key=lambda each: each["validation_loss"])
    asked = [readers.get("flag", favourite), favourite]
    shown = next((each for each in asked if _side(each["this_minus_majority"]) > 0), None)
    method = shown or asked[0]
    evidence = (
        f"{method['title']} has an AUC of {method['auc']:.3f}, which differs from the majority class's by "
        f"{_gap(method['this_minus_majority'])}."
    )
    return (
        f"The text predicts {target}."
        if shown
        else f"This study does not show that the text predicts {target}.",
        evidence,
    )


def _worth(methods: Figures) -> tuple[str, str]:
    baselines = sorted(
        (each for each in methods.values() if each["is_baseline"]), key=lambda each: -each["auc"]
    )
    if len(baselines) == 1:
        return (
            "No baseline that reads the text was run.",
            "To learn whether FLAG is worth it, add tfidf to --methods.",
        )
    rival = next((each for each in baselines if _side(each["reference_minus_this"]) <= 0), baselines[0])
    side = _side(rival["reference_minus_this"])
    evidence = (
        f"FLAG's AUC is {methods['flag']['auc']:.3f}, against {rival['auc']:.3f} for the baseline "
        f"“{rival['title']}”: a difference of {_gap(rival['reference_minus_this'])}."
    )
    claims = {
        1: "FLAG beats every baseline in the study.",
        0: "FLAG is no better than the baseline.",
        -1: "FLAG is no better than the baseline: it is worse.",
    }
    if side == 0:
        evidence += " The study cannot tell the two apart, nor rule out any gap within that interval."
    return claims[side], evidence


def _rivalry(reference: dict[str, Any], rivals: list[dict[str, Any]], kind: str) -> tuple[str, str]:
    """Against the rival that it fares worst with. Only a loss is worth the headline."""
    rival = min(rivals, key=lambda each: (_side(each["reference_minus_this"]), -each["auc"]))
    gain = rival["reference_minus_this"]
    return f"{rival['title']} does better than {reference['title']}." * (_side(gain) < 0), (
        f"{reference['title']} has an AUC of {reference['auc']:.3f}, against {rival['auc']:.3f} for the "
        f"{kind} “{rival['title']}”: a difference of {_gap(gain)}."
    )


def _seeds_side(first: dict[str, Any], second: dict[str, Any]) -> int:
    """As ``_side``, for Student's interval of the seeds' differences in AUC."""
    seeds = zip(first["by_seed"], second["by_seed"], strict=True)
    gains = np.array([one["auc"] - other["auc"] for one, other in seeds])
    if len(gains) < 2 or abs(gains.mean()) <= stats.t.ppf(0.975, len(gains) - 1) * stats.sem(gains):
        return 0
    return int(np.sign(gains.mean()))


def _parse(flag: dict[str, Any], without_edges: dict[str, Any]) -> str:
    """Twin networks err alike, so their interval is narrow beside the luck of training, which it omits."""
    gain = without_edges["reference_minus_this"]
    if _side(gain) and _side(gain) != _seeds_side(flag, without_edges):
        return (
            f"With the AMR edges the AUC changes by {_gap(gain)}. That may be the luck of training; "
            "more --seeds would tell."
        )
    claims = {
        1: "The AMR edges help",
        0: "The AMR edges make no measurable difference",
        -1: "The AMR edges do harm",
    }
    return f"{claims[_side(gain)]}: with them the AUC changes by {_gap(gain)}."


def _beyond_numbers(flag: dict[str, Any]) -> tuple[str, str]:
    numbers = flag["ablation"][NUMBERS_ALONE]
    gain = numbers["reference_minus_this"]
    claim = (
        "The text adds to your numbers."
        if _side(gain) > 0
        else "The text adds nothing measurable to your numbers."
    )
    return claim, (
        f"Those figures are for the text alone. Your numbers alone have an AUC of {numbers['auc']:.3f}, "
        f"and with the text {flag['auc']:.3f}: a difference of {_gap(gain)}."
    )


def _collapse(method: dict[str, Any]) -> list[str]:
    folds = [trial["test"]["collapsed"] for trial in method["trials"] if trial["chosen"]]
    where = f" in {sum(folds)} of {len(folds)} folds" if len(folds) > 1 else ""
    return [f"{method['title']} collapsed{where}: it gives every test document the same class."] * any(folds)


def _comparisons(methods: Figures, reference: str) -> list[tuple[str, str]]:
    others = {name: each for name, each in methods.items() if name not in (reference, "majority")}
    if reference != "flag":
        return [_rivalry(methods[reference], list(others.values()), "method")] if others else []
    layers = [each for name, each in others.items() if not each["is_baseline"] and name != "flag-no-amr"]
    return [_worth(methods), *([_rivalry(methods["flag"], layers, "network")] if layers else [])]


def verdict(methods: Figures, reference: str, bootstrap: Bootstrap, *, priced: bool) -> dict[str, Any]:
    """A ``headline``, and the ``evidence`` for it as sentences. Claims rest on the AUC's paired intervals."""
    collapsed = [line for name, each in methods.items() if name != "majority" for line in _collapse(each)]
    if len(methods) == 1:
        return {"headline": "No method that reads the text was run.", "evidence": []}
    if methods["majority"]["intervals"]["auc"] is None:
        lacks = bootstrap.lacks or ["Nearly all of its documents, or of each fold's, are of one class."]
        return {"headline": "The test set is too small for a verdict.", "evidence": lacks + collapsed}
    numbers = []
    if reference == FLAG_ON_TEXT:
        numbers = [_beyond_numbers(methods["flag"])]
        methods, reference = methods | {"flag": methods[reference]}, "flag"
        del methods[FLAG_ON_TEXT]
    findings = [_signal(methods, "the move" if priced else "the label"), *_comparisons(methods, reference)]
    if {"flag", "flag-no-amr"} <= methods.keys():
        findings.append(("", _parse(methods["flag"], methods["flag-no-amr"])))
    claims, evidence = zip(*findings, *numbers, strict=True)
    return {"headline": " ".join(filter(None, claims)), "evidence": [*evidence, *collapsed]}
