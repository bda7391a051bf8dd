"""The templates, and the wording that they share."""

from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from finflag.documents.document import who
from finflag.market.labels import LabelRule

SECTIONS = {"prepared": "Prepared remarks", "qa": "Questions and answers"}


def figure(value: float | None, form: str = ".3f") -> str:
    return "–" if value is None else format(value, form).replace("-", "−")


def percent(probability: float) -> str:
    """Never a rounded 0% or 100%, which would read as certainty."""
    return "over 99%" if probability > 0.99 else "under 1%" if probability < 0.01 else f"{probability:.0%}"


def bounds(interval: Sequence[float] | None, form: str = ".3f") -> str:
    return "no interval" if interval is None else " to ".join(figure(end, form) for end in interval)


def describe_move(label_rule: dict[str, Any]) -> str:
    """What "up" means under a rule.

    >>> describe_move({"horizon": "daily"})
    'the close on the trading day after the call is above the close on the day before it'
    """
    rule = LabelRule(**label_rule)
    if rule.tradable:
        days = "trading day" if rule.days == 1 else f"{rule.days} trading days"
        move = f"the stock rises over the {days} from the first close after the call"
    elif rule.days == 1:
        move = "the close on the trading day after the call is above the close on the day before it"
    else:
        move = f"the mean close is higher in the {rule.days} trading days after the call than in those before"
    return move + (f", once {rule.index}'s return is taken off" if rule.index else "")


def render(template: str, **values: Any) -> str:
    """Every value is escaped, so a user's text stays text."""
    environment = Environment(
        loader=PackageLoader("finflag.reports"),
        autoescape=True,
        undefined=StrictUndefined,
    )
    environment.filters |= {"figure": figure, "percent": percent, "bounds": bounds, "move": describe_move}
    return environment.get_template(template).render(SECTIONS=SECTIONS, who=who, **values)
