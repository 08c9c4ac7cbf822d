"""A report's text and short tables as Markdown, for Prefect's UI."""

import re

import pandas as pd

from windtwin.reports.page import Report, cell

MOST_ROWS = 12


def escaped(text: str) -> str:
    """Character references are never markup, whatever the user's names hold."""
    return re.sub(r"[^\w ,;%'/°²³=]|(?<![^\W_])_", lambda found: f"&#{ord(found[0])};", text)


def as_markdown(report: Report) -> str:
    parts = [f"# {escaped(report.title)}", *(f"**{escaped(text)}**" for text in report.warnings)]
    for chapter in report.chapters:
        parts.append(f"## {escaped(chapter.heading)}")
        for block in chapter.blocks:
            if isinstance(block, str):
                parts.append(escaped(block))
            elif isinstance(block, pd.DataFrame):
                rows = [
                    tuple(block.columns),
                    *block.head(MOST_ROWS).itertuples(index=False, name=None),
                ]
                lines = [
                    "| " + " | ".join(escaped(cell(value)) for value in row) + " |" for row in rows
                ]
                parts.append("\n".join([lines[0], "|" + "---|" * block.shape[1], *lines[1:]]))
    return "\n\n".join(parts)
