"""A table with its title and notes, as Markdown or LaTeX."""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from mindseye.io.terminal import Table
from mindseye.report.scoreboard import Best, Detail, Scoreboard
from mindseye.report.sections import Section

_HEADING_WIDTH = 12
_IN_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        '"': "''",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
)


class Typesetter(NamedTuple):
    shared: Callable[[str], str]
    """Takes out of a text what must not be shared."""

    def markdown(self, shown: Section | Scoreboard) -> str:
        _, title, table, notes = _section(shown)

        def line(cells: Iterable[str]) -> str:
            return f"| {' | '.join(map(self._in_markdown, cells))} |"

        rule = ["---" if column in table.text_columns else "---:" for column in range(len(table.header))]
        grid = "\n".join(map(line, (table.header, rule, *table.rows)))
        return "\n\n".join([f"### {self._in_markdown(title)}", grid, *map(self._in_markdown, notes)]) + "\n"

    def latex(self, shown: Section | Scoreboard) -> str:
        """A box that stands alone or in a `table`. It needs no package, but shrinks to fit with graphicx."""
        _, title, table, notes = _section(shown)
        align = "".join("l" if column in table.text_columns else "r" for column in range(len(table.header)))
        head, body = [self._row(table.header)], [*map(self._row, table.rows)]
        if isinstance(shown, Scoreboard) and len(shown.shown) > 1:
            align, head, body = align[1:], self._headings(shown), [*self._by_model(table)]
        lines = [
            f"% {self._in_latex(title)}",
            r"\noindent\begin{minipage}{\linewidth}\centering",
            r"\providecommand{\resizebox}[3]{#3}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{align}}}",
            *(r"\hline", *head, r"\hline", *body, r"\hline"),
            r"\end{tabular}}",
            r"\par\smallskip\raggedright\footnotesize",
            *(rf"{self._in_latex(note)}\par" for note in notes),
            r"\end{minipage}\par\bigskip",
        ]
        return "\n".join(lines) + "\n"

    def _headings(self, board: Scoreboard) -> list[str]:
        """A data set's name stands above those of its parts."""
        above, below = [""], ["strategy"]
        for data, own in board.headings():
            if own[0].part or own[1:]:
                above.append(
                    rf"\multicolumn{{{len(own)}}}{{c}}{{\hrulefill~{self._in_latex(data)}~\hrulefill}}"
                )
                below += [self._stacked(column.part or "all") for column in own]
            else:
                above.append("")
                below.append(self._stacked(data))
        return [" & ".join(line) + r" \\" for line in (above, below) if any(line)]

    def _stacked(self, heading: str) -> str:
        words = self._one_line(heading).replace("_", " ")
        lines = [*map(self._in_latex, textwrap.wrap(words, _HEADING_WIDTH, break_long_words=False))]
        return r"\shortstack[r]{" + r"\\".join(lines) + "}" if lines[1:] else "".join(lines)

    def _by_model(self, table: Table) -> Iterator[str]:
        """A model's name gets a line and not a column, to leave the width to the figures."""
        for model, *cells in table.rows:
            if model:
                yield rf"\hline\multicolumn{{{len(cells)}}}{{l}}{{\textit{{{self._in_latex(model)}}}}} \\"
            yield self._row(cells)

    def _row(self, cells: Sequence[str]) -> str:
        return " & ".join(map(self._in_latex, cells)) + r" \\"

    def _in_latex(self, text: str) -> str:
        plain = self._one_line(text).translate(_IN_LATEX)
        # TeX would make a dash of a flag's two hyphens, and leave a minus sign a hyphen.
        plain = re.sub(r"(?<!\S)-(?=\d)", "$-$", re.sub("-(?=-)", "-{}", plain))
        if isinstance(text, Best):
            return rf"\textbf{{{plain}}}"
        return rf"{{\scriptsize {plain}}}" if plain and isinstance(text, Detail) else plain

    def _in_markdown(self, text: str) -> str:
        plain = re.sub(r"[\\|`*_<>\[\]&$]", r"\\\g<0>", self._one_line(text))
        return f"**{plain}**" if isinstance(text, Best) else plain

    def _one_line(self, text: str) -> str:
        return " ".join(self.shared(text).split())


def _section(shown: Section | Scoreboard) -> Section:
    if isinstance(shown, Section):
        return shown
    return Section("accuracy", "Scores", shown.table(), [" ".join(shown.legend("Bold")), *shown.notes])
