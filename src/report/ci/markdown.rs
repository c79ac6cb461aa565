//! A summary in GitHub's Markdown.

use super::Results;
use crate::report::finding;
use crate::report::overview::{self, Grid};

pub fn render(results: Results<'_>) -> String {
    let Results { run, tables, .. } = results;
    let headline = results.headline().map_or(String::new(), |headline| format!(": {headline}"));
    let mut blocks = vec![format!("## {}{headline}", escaped(run.info.experiment.as_str()))];
    blocks.extend(
        finding::warnings(run, tables).iter().map(|warning| format!("> {}", escaped(warning))),
    );
    for adapter in run.info.adapters() {
        blocks.push(format!("### {}", escaped(&adapter.to_string())));
        blocks.extend(
            finding::sentences(run, tables, adapter.backend)
                .iter()
                .map(|sentence| escaped(sentence)),
        );
        blocks.push(table(&overview::results(&overview::standings(tables, adapter.backend))));
    }
    let failed: Vec<_> = tables
        .failed_checks()
        .map(|check| format!("- {}", escaped(&overview::check_line(check))))
        .collect();
    if !failed.is_empty() {
        blocks.extend(["### Failed checks".to_owned(), failed.join("\n")]);
    }
    blocks.push(format!("Checks: {}. Run `{}`.", overview::check_counts(tables), run.info.id));
    blocks.join("\n\n") + "\n\n"
}

fn table(grid: &Grid) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let rule =
        (0..grid.columns.len()).map(|column| if column == 0 { "---" } else { "---:" }.to_owned());
    let head = [grid.columns.clone(), rule.collect()];
    let rows = grid.rows.iter().map(|row| row.iter().map(|cell| escaped(cell)).collect());
    head.into_iter().chain(rows).map(line).collect::<Vec<_>>().join("\n")
}

/// Keeps a name from becoming markup, and leaves ordinary words as they are.
fn escaped(text: &str) -> String {
    let text = text.trim_start();
    let digits = text.chars().take_while(char::is_ascii_digit).count();
    let mut safe = String::new();
    for (at, character) in text.char_indices() {
        let starts_list = (at == 0 && "+-".contains(character))
            || (at == digits && ".)".contains(character) && text[at + 1..].starts_with(' '));
        if starts_list || r"\`*_[]<>|&~#$@!".contains(character) {
            safe.push('\\');
        }
        safe.push(character);
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::escaped;

    #[test]
    fn names_stay_text() {
        assert_eq!(escaped("a|b <img> [x](y) *z*"), r"a\|b \<img\> \[x\](y) \*z\*");
        assert_eq!([escaped("1. first"), escaped("- dash")], [r"1\. first", r"\- dash"]);
        assert_eq!(
            [escaped("mesh-lod"), escaped("0.38 (0.3–0.4)")],
            ["mesh-lod", "0.38 (0.3–0.4)"]
        );
    }
}
