from django import template

from evaluation.endpoints import money
from evaluation.models import Run

register = template.Library()


@register.filter
def amount(value: float, currency: str = "") -> str:
    """A small amount keeps two figures, so that it is never shown as free."""
    figure = f"{float(f'{value:.2g}'):.12f}".rstrip("0") if 0 < value < 0.1 else f"{value:,.2f}"
    return f"{figure}\N{NO-BREAK SPACE}{currency}" if currency else figure


@register.filter
def spent(run: Run) -> str:
    return " and ".join(amount(value, currency) for currency, value in money.spent(run).items())


@register.filter
def cap(run: Run) -> str:
    return amount(run.cost_cap or 0, money.currency_of(run))
