"""Pictures of temperature forecasts and alarms."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from windtwin.data.scada.cleaning import spoken
from windtwin.data.scada.fleet import Fleet
from windtwin.models.temperature.card import TemperatureCard
from windtwin.models.temperature.monitor import Findings
from windtwin.reports.style import BLUE, GREY, ORANGE, RED, panels, styled

MOST_TURBINES = 8
INK = "#1d2733"


@styled()
def errors_by_horizon(card: TemperatureCard) -> Figure:
    horizons = card.training.horizons
    figure, all_axes = panels(len(horizons), 3, 0.9 + 0.25 * len(card.metrics))
    for axes, horizon in zip(all_axes, horizons, strict=True):
        errors = {m: s[str(horizon)]["rmse"] for m, s in card.metrics.items() if str(horizon) in s}
        colours = [BLUE if model == "default" else GREY for model in errors]
        axes.bar_label(axes.barh(list(errors), list(errors.values()), color=colours), fmt=" %.2f")
        axes.set(title=f"{spoken(horizon * card.step)} ahead", xlabel="RMSE (°C)")
        axes.margins(x=0.25)
        axes.invert_yaxis()
    return _marked(figure, card)


@styled()
def against_measured(card: TemperatureCard, forecasts: pd.DataFrame) -> Figure:
    turbine = forecasts.turbine.mode()[0]
    by_horizon = forecasts[forecasts.turbine == turbine].groupby("horizon")
    figure, all_axes = _wide(len(by_horizon), 1)
    for axes, (_, own) in zip(all_axes, by_horizon, strict=True):
        # The latest days that are well filled, since an export may end in scraps.
        filled = own.rolling(400 * card.step, on="time").measured.count().to_numpy()
        end = own.time.iloc[np.flatnonzero(filled >= 0.8 * filled.max())[-1]]
        rows = own.set_index("time").loc[end - 400 * card.step : end].asfreq(card.step)
        axes.fill_between(rows.index, rows.default_low, rows.default_high, alpha=0.25, linewidth=0)
        axes.plot(rows.default, color=BLUE, linewidth=1, label="forecast")
        axes.plot(rows.measured, color=INK, linewidth=0.8, label="measured")
        _dated(axes, f"{turbine}, {spoken(own.horizon.iloc[0] * card.step)} ahead")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return _marked(figure, card)


@styled()
def residuals(card: TemperatureCard, forecasts: pd.DataFrame) -> Figure:
    figure, all_axes = panels(len(card.training.horizons), 3, 2.2)
    for axes, horizon in zip(all_axes, card.training.horizons, strict=True):
        own = forecasts[forecasts.horizon == horizon]
        reach = float((own.measured - own.persistence).abs().quantile(0.99) or 1)
        for model, colour in (("persistence", GREY), ("default", BLUE)):
            errors = own.measured - own[model]
            axes.hist(errors, 41, range=(-reach, reach), histtype="step", color=colour, label=model)
        axes.set(title=f"{spoken(horizon * card.step)} ahead", xlabel="°C", ylabel="readings")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return _marked(figure, card)


@styled()
def outlook(
    card: TemperatureCard, fleet: Fleet, latest: pd.DataFrame, limit: float | None
) -> Figure:
    hottest = latest.groupby("turbine").forecast.max().nlargest(MOST_TURBINES).index
    figure, all_axes = _wide(len(hottest), 2)
    for axes, turbine in zip(all_axes, hottest, strict=True):
        own, past = latest[latest.turbine == turbine], fleet.turbines[turbine][card.columns.target]
        since = past.dropna().index[-1] - max(2 * own.horizon.max(), 72) * card.step
        axes.plot(
            past.loc[since:].resample(card.step).last(), color=INK, linewidth=0.8, label="measured"
        )
        if "in_range" in own:
            axes.fill_between(own.time, own.low, own.high, alpha=0.25, linewidth=0)
        else:
            axes.vlines(own.time, own.low, own.high, alpha=0.35, linewidth=4)
        axes.plot(own.time, own.forecast, "-" if "in_range" in own else ".", label="forecast")
        if limit is not None:
            axes.axhline(limit, color=RED, linewidth=0.8, linestyle="--", label="limit")
        _dated(axes, turbine)
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return _marked(figure, card)


@styled()
def excess(card: TemperatureCard, found: Findings) -> Figure:
    hottest = found.ranking[:MOST_TURBINES]
    figure, all_axes = _wide(2 * len(hottest), 2)
    for left, right, standing in zip(all_axes[::2], all_axes[1::2], hottest, strict=True):
        turbine = standing["turbine"]
        rows = found.rows[found.rows.turbine == turbine].set_index("time")
        counted = rows[["measured", "expected"]].where(rows.running).dropna().reindex(rows.index)
        daily = counted.resample("D").mean()
        left.plot(daily.measured, ".-", color=INK, linewidth=0.8, markersize=2, label="measured")
        left.plot(daily.expected, ".-", color=BLUE, linewidth=0.8, markersize=2, label="expected")
        right.plot(rows.excess.resample("h").last(), color=ORANGE, linewidth=1)
        right.axhline(0, color=GREY, linewidth=0.5)
        right.axhline(standing["threshold"], color=RED, linewidth=0.8, linestyle="--")
        for alarm in (alarm for alarm in found.alarms if alarm["turbine"] == turbine):
            start, end = pd.Timestamp(alarm["start"]), pd.Timestamp(alarm["end"])
            right.axvspan(max(start, rows.index[0]), end, color=RED, alpha=0.12, linewidth=0)
        _dated(left, turbine)
        _dated(right, f"{turbine}: excess and threshold")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return _marked(figure, card)


def _wide(count: int, per_row: int) -> tuple[Figure, list[Axes]]:
    figure, all_axes = panels(count, per_row, 2.2)
    figure.set_figwidth(10)
    return figure, all_axes


def _dated(axes: Axes, title: str) -> None:
    axes.xaxis.set_major_locator(ticks := AutoDateLocator(minticks=3, maxticks=8))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(ticks))
    axes.set(title=title, ylabel="°C")


def _marked(figure: Figure, card: TemperatureCard) -> Figure:
    """Pictures are filed on their own too, so each carries the label."""
    if card.synthetic:
        figure.supxlabel("SYNTHETIC data", color=RED, fontsize=8, x=0, ha="left")
    return figure
