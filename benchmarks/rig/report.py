"""The comparison's results, as Markdown and as a chart."""

from benchmarks.rig.work import GROUPS

WIRES = {"openai": "Chat", "openai-responses": "Responses", "anthropic": "Anthropic", "gemini": "Gemini"}


def fastest_peer(costs):
    return min(costs.keys() - {"exarch"}, key=costs.get)


def ratio(costs):
    return costs[fastest_peer(costs)] / costs["exarch"]


def missed(work, costs):
    return ratio(costs) < (work.target or 0)


def line(costs):
    return ", ".join([*(f"{name} {seconds * 1e6:.1f} µs" for name, seconds in costs.items()), f"{ratio(costs):.2f}x"])


def table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:#.2g}".rstrip(".")


def _cell(work, costs):
    scale, peer = 1e6 if work.unit == "delta" else 1e3, fastest_peer(costs)
    times = f"{ratio(costs):.{2 if ratio(costs) < 2 else 1 if ratio(costs) < 10 else 0}f}x"
    mark = "†" if peer == "litellm" and not work.drop_in else ""
    figures = f"{_figure(costs['exarch'] * scale)} / {_figure(costs[peer] * scale)}{mark}"
    return f"{times} ({figures})"


def _row(work, by_wire):
    unit = "µs/delta" if work.unit == "delta" else "ms/call"
    return [work.name, unit, *(_cell(work, costs) for costs in by_wire.values())]


def tables(results):
    wires = [WIRES[wire] for wire in next(iter(results.values()))]
    return "\n\n".join(
        f"### {group}\n\n{table(['Work', 'Unit', *wires], rows)}"
        for group, works in GROUPS.items()
        if (rows := [_row(work, results[work.name]) for work in works if work.name in results])
    )


def chart(results, path):
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "exarch", "font.size": 9})
    rows = []
    for group, works in GROUPS.items():
        if ran := [work for work in works if work.name in results]:
            rows += [group, *ran]
    figure = Figure(figsize=(9, 1.2 + 0.23 * len(rows)), layout="constrained")
    axes = figure.subplots()
    placed = [(place, row) for place, row in enumerate(rows) if not isinstance(row, str)]
    colours = ("#0072b2", "#009e73", "#d55e00", "#cc79a7")
    for (wire, name), marker, colour in zip(WIRES.items(), "osD^", colours, strict=True):
        if points := [(ratio(results[w.name][wire]), place) for place, w in placed if wire in results[w.name]]:
            axes.scatter(
                *zip(*points, strict=True), s=26, marker=marker, color=colour, alpha=0.85, label=name, zorder=3
            )
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}x" if value >= 1 else f"1/{1 / value:g}")
    axes.axvspan(left := min(axes.get_xlim()[0], 0.8), 1, color="0.92", zorder=0)
    axes.set_xlim(left=left)
    axes.set_yticks(range(len(rows)), [getattr(row, "name", row).replace("`", "") for row in rows])
    for label, row in zip(axes.get_yticklabels(), rows, strict=True):
        label.set_fontweight("bold" if isinstance(row, str) else "normal")
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(length=0)
    axes.grid(color="0.85", linewidth=0.5)
    axes.set_xlabel("The fastest peer's client CPU divided by exarch's. In the grey part, exarch loses.")
    figure.legend(loc="outside upper right", ncols=5, frameon=False)
    figure.savefig(path, metadata={"Date": None} if str(path).endswith(".svg") else None)
