//! The CSV files of a run: written, read back, and compared.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::numbers::decimals_for;
use crate::analysis::Tables;
use crate::evidence;

/// Spreadsheets run a cell that starts with one of these, unless an apostrophe comes first.
const FORMULA_STARTS: [char; 5] = ['=', '+', '-', '@', '\''];

// The columns that users rely on, in their order. Any others that the rows have follow them.
const SUMMARY: &str = "backend variant trials frames triangles draws atlas_bytes frame_ms frame_p50_ms \
    frame_p95_ms frame_p99_ms update_ms submit_ms wait_ms gpu_ms within_budget paced_fps fps \
    triangles_max draws_max page_faults side software animate_ms skin_ms shadow_gpu_ms scene_gpu_ms \
    level_0 level_1 level_2 level_3 culled switches joints events sweep engine";
const COMPARISONS: &str = "backend variant baseline metric ratio low high confidence margin trials \
    method verdict detectable side software sweep engine";
const QUALITY: &str = "backend variant flip_mean flip_covered flip_p99 flip_worst_tile side frames \
    worst_capture joint_error_px joint_error_max_px pop_p95 pop_max worst_frame sweep pareto engine";
const CHECKS: &str = "check backend variant value limit control status metric group note";
const CONDITIONS: &str = "backend condition value limit flagged";
const RESIDUALS: &str = "variant group x y z ground_y residual control_residual";

/// The content of each table's file, by its name.
pub type CsvFiles = BTreeMap<&'static str, Vec<u8>>;

pub fn write(tables: &Tables) -> CsvFiles {
    CsvFiles::from([
        (evidence::SUMMARY, to_csv(SUMMARY, &tables.summary)),
        (evidence::COMPARISONS, to_csv(COMPARISONS, &tables.comparisons)),
        (evidence::QUALITY, to_csv(QUALITY, &tables.quality)),
        (evidence::CHECKS, to_csv(CHECKS, &tables.checks)),
        (evidence::CONDITIONS, to_csv(CONDITIONS, &tables.conditions)),
        (evidence::RESIDUALS, to_csv(RESIDUALS, &tables.residuals)),
    ])
}

/// A file that is left out is a table with no rows.
pub fn read(files: &CsvFiles) -> csv::Result<Tables> {
    let file = |name: &str| files.get(name).map_or(&[][..], Vec::as_slice);
    Ok(Tables {
        summary: from_csv(file(evidence::SUMMARY))?,
        comparisons: from_csv(file(evidence::COMPARISONS))?,
        quality: from_csv(file(evidence::QUALITY))?,
        checks: from_csv(file(evidence::CHECKS))?,
        conditions: from_csv(file(evidence::CONDITIONS))?,
        residuals: from_csv(file(evidence::RESIDUALS))?,
    })
}

fn to_csv<Row: Serialize>(known: &str, rows: &[Row]) -> Vec<u8> {
    let to_json = |row: &Row| serde_json::to_value(row).expect("plain values");
    let first = rows.first().map(to_json).unwrap_or_default();
    let mut columns = Vec::from_iter(known.split(' '));
    for column in first.as_object().into_iter().flat_map(|row| row.keys()) {
        if !columns.contains(&column.as_str()) {
            columns.push(column);
        }
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(&columns).expect("writing to memory");
    for row in rows.iter().map(to_json) {
        let cells = columns.iter().map(|column| cell(&row[column]));
        writer.write_record(cells).expect("writing to memory");
    }
    writer.into_inner().expect("writing to memory")
}

fn cell(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::Null, _) => String::new(),
        (Value::String(text), _) if text.starts_with(FORMULA_STARTS) => format!("'{text}"),
        (Value::String(text), _) => text.clone(),
        (_, Some(number)) if value.is_f64() => {
            let decimals = decimals_for(number, 6).clamp(4, 12);
            format!("{number:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        _ => value.to_string(),
    }
}

fn from_csv<Row: DeserializeOwned>(bytes: &[u8]) -> csv::Result<Vec<Row>> {
    let mut reader = csv::Reader::from_reader(bytes);
    let columns = reader.headers()?.clone();
    let row = |record: csv::StringRecord| {
        let cells = record.iter().map(|cell| cell.strip_prefix('\'').unwrap_or(cell));
        cells.collect::<csv::StringRecord>().deserialize(Some(&columns))
    };
    reader.records().map(|record| row(record?)).collect()
}

/// The first way in which a stored table is not the `fresh` one.
pub fn difference(stored: &[u8], fresh: &[u8]) -> Option<String> {
    let records = |bytes| {
        let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(bytes);
        reader.into_records().collect::<csv::Result<Vec<_>>>()
    };
    let (stored, fresh) = match (records(stored), records(fresh)) {
        (Ok(stored), Ok(fresh)) => (stored, fresh),
        (Err(cause), _) | (_, Err(cause)) => return Some(cause.to_string()),
    };
    if stored.first() != fresh.first() || stored.len() != fresh.len() {
        return Some("its rows or columns are not those that the raw data give".into());
    }
    (1..).zip(stored.iter().zip(&fresh)).find_map(|(line, (ours, theirs))| {
        let mut cells = fresh[0].iter().zip(ours.iter().zip(theirs));
        let (column, (found, expected)) = cells.find(|(column, (a, b))| !agree(column, a, b))?;
        Some(format!("line {line} has {column} = {found:?}, but the raw data give {expected:?}"))
    })
}

/// Systems round powers and logarithms differently, which can reach the sixth digit.
fn agree(column: &str, stored: &str, fresh: &str) -> bool {
    let is_name = matches!(column, "variant" | "baseline" | "group");
    match (stored.parse::<f64>(), fresh.parse::<f64>()) {
        (Ok(a), Ok(b)) if !is_name => (a - b).abs() <= (2e-5 * b.abs() + 1e-6).min(1e-3),
        _ => stored == fresh,
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Row {
        variant: String,
        value: Option<f64>,
    }

    #[test]
    fn names_stay_text_in_a_spreadsheet_and_read_back_whole() {
        let row = |variant: &str, value| Row { variant: variant.into(), value };
        let rows =
            [row("=1+1", Some(-0.5)), row("'a, \"b\"", None), row("-50%", Some(1_032_193.0))];
        let bytes = to_csv("variant", &rows);
        assert_eq!(
            str::from_utf8(&bytes).unwrap(),
            "variant,value\n'=1+1,-0.5\n\"''a, \"\"b\"\"\",\n'-50%,1032193\n"
        );
        assert_eq!(from_csv::<Row>(&bytes).unwrap(), rows);
    }

    #[test]
    fn a_table_with_no_rows_still_has_its_columns() {
        assert_eq!(to_csv::<Row>("variant value", &[]), b"variant,value\n");
    }

    #[test]
    fn only_the_last_digit_may_differ() {
        assert!(agree("flip_mean", "0.0312346", "0.0312345"));
        for (stored, fresh) in [("48.73", "48.74"), ("1032192", "1032193"), ("0", ""), ("NaN", "1")]
        {
            assert!(!agree("value", stored, fresh), "{stored}");
        }
        assert!(!agree("variant", "1.0", "1"));
    }
}
