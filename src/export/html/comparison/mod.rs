//! A comparison as one self-contained page. It has no script: a run's details show while a link names them.

mod plot;

use std::io::{self, Write};

use super::head;
use super::sections::escaped;
use crate::analysis::comparison::{RunId, RunRecord, Verdict};
use crate::model::secrets::Secrets;
use crate::present::comparison::grid::{self, MAX_MARKS, Mark};
use crate::present::comparison::plot::Plot;
use crate::present::comparison::table::{self, Column};
use crate::present::comparison::{JOURNALS, Records, Report, letter, verdict};
use crate::present::{LIST_PRICES, muted};
use crate::text::{Face, Line, ThemeColor};

const STYLE: &str = include_str!("../../../../assets/comparison.css");
/// How much of an answer the page has. Its journal has all of it.
const MAX_ANSWER_BYTES: usize = 2000;

/// Writes `report.html`.
pub fn write_comparison(
    report: Report,
    records: &dyn Records,
    secrets: &Secrets,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut page = Page {
        report,
        secrets,
        out,
    };
    let head = head::head("Comparison").replace("</style>", &format!("{STYLE}</style>"));
    writeln!(
        page.out,
        "<!doctype html>\n<html lang=\"en\">{head}\n<body><main><h1>Comparison</h1>"
    )?;
    writeln!(
        page.out,
        "<div class=\"facts\">{}</div>",
        escaped(&report.facts())
    )?;

    for verdict in &report.findings.verdicts {
        page.verdict(verdict)?;
    }
    page.setups()?;
    page.grid()?;
    for run in report.comparison.design.listed() {
        page.run(run, &records.record(run)?.unwrap_or_default())?;
    }
    writeln!(page.out, "</main></body></html>")
}

struct Page<'a> {
    report: Report<'a>,
    secrets: &'a Secrets,
    out: &'a mut dyn Write,
}

impl Page<'_> {
    /// Outside text, as the content of an element. None ever goes into an attribute.
    fn text(&self, text: &str) -> String {
        escaped(&self.secrets.mask(text))
    }

    fn line(&self, line: &Line) -> String {
        let mut html = String::new();
        for (text, style) in line.spans() {
            let tag = if style.face.contains(Face::BOLD) {
                "b"
            } else {
                "span"
            };
            html += &match style.color {
                ThemeColor::Text => format!("<{tag}>{}</{tag}>", self.text(text)),
                color => format!("<{tag} class=\"{color}\">{}</{tag}>", self.text(text)),
            };
        }
        html
    }

    fn note(&mut self, text: &str) -> io::Result<()> {
        let text = self.text(text);
        writeln!(self.out, "<p class=\"note\">{text}</p>")
    }

    fn table(&mut self, headings: &[&str], rows: &[Vec<Line>]) -> io::Result<()> {
        let mut html = String::from("<div class=\"wide\"><table><tr>");
        for heading in headings {
            html += &format!("<th>{}</th>", heading.trim_start_matches('>'));
        }
        for row in rows {
            html += "</tr>\n<tr>";
            for cell in row {
                html += &format!("<td>{}</td>", self.line(cell));
            }
        }
        writeln!(self.out, "{html}</tr></table></div>")
    }

    fn verdict(&mut self, verdict: &Verdict) -> io::Result<()> {
        let report = self.report;
        let color = verdict::color(verdict.ruling);
        let headline = self.text(&verdict::headline(report, verdict));
        let reasons = self.text(&verdict::reasons(report, verdict));
        writeln!(
            self.out,
            "<section class=\"verdict {color}\"><b>{headline}</b><p>{reasons}</p>"
        )?;

        let matchups = verdict.matchups.iter();
        let rows: Vec<_> = matchups
            .map(|matchup| verdict::cells(report, matchup).to_vec())
            .collect();
        if !rows.is_empty() {
            self.table(&verdict::HEADINGS, &rows)?;
        }
        writeln!(self.out, "</section>")
    }

    fn setups(&mut self) -> io::Result<()> {
        let report = self.report;
        let columns = Column::all_of(report);
        let mut headings = vec!["setup"];
        headings.extend(columns.map(Column::heading));

        let mut rows = Vec::new();
        for setup in 0..report.findings.summaries.len() {
            let mut row = vec![table::label(report, setup)];
            row.extend(columns.map(|column| column.cell(report, setup)));
            rows.push(row);
        }
        writeln!(self.out, "<h2>Setups</h2>")?;
        self.table(&headings, &rows)?;

        if let Some(plot) = Plot::of(report) {
            self.note(table::KEY)?;
            writeln!(self.out, "{}", plot::figure(&plot))?;
        }
        for caveat in report.caveats() {
            self.note(&caveat)?;
        }
        self.note(LIST_PRICES)
    }

    fn grid(&mut self) -> io::Result<()> {
        let report = self.report;
        let design = &report.comparison.design;
        let key =
            grid::key(&Mark::used_in(report)).then(&muted(" · Choose a mark to see its run."));
        let key = self.line(&key);
        writeln!(self.out, "<h2>Tasks</h2><p class=\"note\">{key}</p>")?;

        write!(
            self.out,
            "<div class=\"wide\"><table class=\"grid\"><tr><th>task</th>"
        )?;
        for (index, setup) in design.setups.iter().enumerate() {
            // A long name takes less room in its parts.
            let name = self
                .text(&setup.name)
                .replace('+', "<br>+")
                .replace('@', "<br>@");
            let color = report.color(index);
            write!(
                self.out,
                "<th><b class=\"{color}\">{}</b><small>{name}</small></th>",
                letter(index)
            )?;
        }
        writeln!(self.out, "</tr>")?;

        for task in 0..design.tasks.len() {
            self.grid_row(task)?;
        }
        writeln!(self.out, "</table></div>")
    }

    fn grid_row(&mut self, task: usize) -> io::Result<()> {
        let comparison = self.report.comparison;
        let design = &comparison.design;
        let name = self.text(&design.tasks[task].name);
        write!(
            self.out,
            "<tr><td><span class=\"muted\">{}</span> {name}</td>",
            task + 1
        )?;

        let cell = if design.repeats > MAX_MARKS {
            "<td class=\"many\">"
        } else {
            "<td>"
        };
        for setup in 0..design.setups.len() {
            write!(self.out, "{cell}")?;
            for repeat in 0..design.repeats {
                let run = RunId {
                    task,
                    setup,
                    repeat,
                };
                let Mark { glyph, word, color } = Mark::of_run(comparison.get(run));
                let index = design.index_of(run);
                write!(
                    self.out,
                    "<a class=\"{color}\" href=\"#run{index}\" title=\"{word}\">{glyph}</a>"
                )?;
            }
            write!(self.out, "</td>")?;
        }
        writeln!(self.out, "</tr>")
    }

    fn run(&mut self, run: RunId, record: &RunRecord) -> io::Result<()> {
        let comparison = self.report.comparison;
        let Mark { glyph, word, color } = Mark::of_run(comparison.get(run));
        let mut html = format!(
            "<div class=\"run\" id=\"run{}\"><a href=\"#none\">close</a>\
             <b class=\"{color}\">{glyph} {word}</b> <span class=\"facts\">{}</span><p>{}</p>",
            comparison.design.index_of(run),
            self.text(&grid::run_facts(self.report, run)),
            self.text(&comparison.design.tasks[run.task].name),
        );

        if let Some(explanation) = record.explanation() {
            html += &format!("<p class=\"{color}\">{}</p>", self.text(&explanation));
        }
        let answer = &record.final_answer;
        if !answer.is_empty() {
            let start = &answer[..answer.floor_char_boundary(MAX_ANSWER_BYTES)];
            let more = if start.len() < answer.len() {
                "…"
            } else {
                ""
            };
            html += &format!("<pre>{}{more}</pre>", self.text(start));
        }
        if let Some(journal) = record.work.journal_name() {
            html += &format!("<p class=\"facts\">{JOURNALS}/{}</p>", self.text(journal));
        }
        writeln!(self.out, "{html}</div>")
    }
}
