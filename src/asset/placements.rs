//! Instances listed in a CSV file, as a spreadsheet saves it.

use csv::{ByteRecord, ReaderBuilder};
use serde::{Deserialize, Serialize};

use super::FileResult;
use crate::experiment::{FARTHEST, LARGEST_COORDINATE, MOST_INSTANCES};

const COLUMNS: [&str; 5] = ["x", "z", "y", "yaw", "scale"];
/// How far down the header may be, under titles and blank rows.
const HEADER_ROWS: usize = 20;

/// What a row leaves empty comes from its group.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub x: f64,
    pub z: f64,
    pub y: Option<f64>,
    /// Degrees, counter-clockwise seen from above.
    pub yaw: Option<f64>,
    pub scale: Option<f64>,
}

fn records(bytes: &[u8], delimiter: u8) -> impl Iterator<Item = csv::Result<ByteRecord>> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(bytes)
        .into_byte_records()
}

fn text(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell).trim().to_owned()
}

/// A column's name without its case or its unit, as in "X (m)".
fn column_name(cell: &[u8]) -> String {
    text(cell).to_lowercase().split(['(', '[']).next().unwrap_or_default().trim().to_owned()
}

/// The rows, and the names of the columns that are not used.
pub(super) fn parse(bytes: &[u8]) -> FileResult<(Vec<Placement>, Vec<String>)> {
    let is_header = |record: &ByteRecord| {
        ["x", "z"].iter().all(|name| record.iter().any(|cell| column_name(cell) == *name))
    };
    let found = [b',', b';', b'\t'].into_iter().find_map(|delimiter| {
        let mut top = records(bytes, delimiter).take(HEADER_ROWS).flatten().enumerate();
        top.find(|(_, record)| is_header(record)).map(|(row, header)| (delimiter, row, header))
    });
    let (delimiter, header_row, header) = found
        .ok_or("no row names the columns x and z, in UTF-8 and with commas, semicolons or tabs")?;
    let names: Vec<String> = header.iter().map(column_name).collect();
    if let Some(name) =
        COLUMNS.iter().find(|name| names.iter().filter(|other| other == name).count() > 1)
    {
        return Err(format!("two columns are named {name}"));
    }
    let columns = COLUMNS.map(|wanted| names.iter().position(|name| name == wanted));
    let [_, _, _, yaw, _] = columns;
    if yaw.is_some_and(|yaw| text(&header[yaw]).to_lowercase().contains("rad")) {
        return Err("yaw is in degrees, and this column says radians".into());
    }

    let mut numbers = NumberParser { may_use_commas: delimiter != b',', ..NumberParser::default() };
    let mut placements = Vec::new();
    for record in records(bytes, delimiter).skip(header_row + 1) {
        let record = record.map_err(|cause| cause.to_string())?;
        let line = record.position().map_or(0, csv::Position::line);
        match record.iter().rposition(|cell| !text(cell).is_empty()) {
            None => {}
            Some(last) if last >= names.len() => {
                return Err(format!("line {line} has more cells than the header"));
            }
            Some(_) if placements.len() == MOST_INSTANCES as usize => {
                return Err(format!("it has over {MOST_INSTANCES} rows"));
            }
            Some(_) => {
                let placement = row(&record, columns, &mut numbers);
                placements.push(placement.map_err(|cause| format!("line {line}: {cause}"))?);
            }
        }
    }
    numbers.require_clear_meaning()?;
    if placements.is_empty() {
        return Err("it has no rows under its header".into());
    }
    let is_unused = |name: &String| !name.is_empty() && !COLUMNS.contains(&name.as_str());
    Ok((placements, names.into_iter().filter(is_unused).collect()))
}

fn row(
    record: &ByteRecord,
    columns: [Option<usize>; 5],
    numbers: &mut NumberParser,
) -> FileResult<Placement> {
    let mut values = [None; 5];
    for ((value, column), name) in values.iter_mut().zip(columns).zip(COLUMNS) {
        let cell = column.and_then(|column| record.get(column)).map(text).unwrap_or_default();
        if cell.is_empty() {
            continue;
        }
        let number = numbers
            .parse(&cell)
            .ok_or_else(|| format!("{name} is {cell:?}; write a plain number such as -1234.5"))?;
        let (least, most) = match name {
            "scale" => (1e-4, FARTHEST),
            "yaw" => (-FARTHEST, FARTHEST),
            _ => (-LARGEST_COORDINATE, LARGEST_COORDINATE),
        };
        if !(least..=most).contains(&number) {
            return Err(format!("{name} is {cell}, outside {least} to {most}"));
        }
        *value = Some(number);
    }
    let [x, z, y, yaw, scale] = values;
    Ok(Placement { x: x.ok_or("x is empty")?, z: z.ok_or("z is empty")?, y, yaw, scale })
}

/// Reads numbers, and keeps what it takes to tell a decimal mark from one between thousands.
#[derive(Default)]
struct NumberParser {
    may_use_commas: bool,
    with_point: Option<String>,
    with_comma: Option<String>,
    has_plain_decimal_comma: bool,
}

impl NumberParser {
    fn parse(&mut self, cell: &str) -> Option<f64> {
        if let Some((whole, fraction)) = cell.split_once(',').filter(|_| self.may_use_commas) {
            self.with_comma.get_or_insert_with(|| cell.to_owned());
            let digits = whole.trim_start_matches(['-', '+']);
            self.has_plain_decimal_comma |=
                fraction.len() != 3 || digits.len() > 3 || digits == "0";
            return format!("{whole}.{fraction}").replace('−', "-").parse().ok();
        }
        if cell.contains('.') {
            self.with_point.get_or_insert_with(|| cell.to_owned());
        }
        cell.replace('−', "-").parse().ok()
    }

    fn require_clear_meaning(self) -> FileResult<()> {
        const FIX: &str = "save it with decimal points and no thousands separators";
        match (self.with_comma, self.with_point) {
            (Some(comma), Some(point)) => Err(format!("it has both {comma} and {point}; {FIX}")),
            (Some(comma), None) if !self.has_plain_decimal_comma => {
                Err(format!("the comma in {comma} could mark decimals or thousands; {FIX}"))
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "x,z,yaw\n1.5,-2,90\n3,4.25,\n";

    #[test]
    fn a_file_as_spreadsheets_save_it_reads_as_a_clean_one() {
        let (clean, _) = parse(CLEAN.as_bytes()).unwrap();
        assert_eq!(clean[1], Placement { x: 3.0, z: 4.25, y: None, yaw: None, scale: None });
        let saved: [&[u8]; 5] = [
            b"\xef\xbb\xbfx,z,yaw\r\n1.5,-2,90\r\n3,4.25,\r\n,,\r\n",
            b"sep=;\nX;Z;Yaw\n1,5;-2;90\n3;4,25;",
            b"Survey of the north slope\n\nname\tYaw (deg)\tz (m)\t x \n\xe9rable\t90\t-2\t 1.5\nb\t\t4.25\t3\n",
            b"\"x\",\"z\",\"yaw\",\r\"1.50\",\"-2\",\"9e1\",\r3,4.25\r",
            "x,z,yaw\n1.5,−2,90\n\n3,4.25,\n".as_bytes(),
        ];
        for bytes in saved {
            assert_eq!(parse(bytes).unwrap().0, clean, "{}", String::from_utf8_lossy(bytes));
        }
    }

    #[test]
    fn what_is_wrong_or_ambiguous_is_named() {
        let cases = [
            ("1,2\n3,4\n", "no row names the columns"),
            ("x,z\n", "no rows"),
            ("x,z,X\n1,2,3", "two columns are named x"),
            ("x,z\n1,2\nTotal,2", "line 3: x is \"Total\""),
            ("x,z\n1,5,2,5", "line 2 has more cells"),
            ("x,z\n\"1,234.5\",2", "x is \"1,234.5\""),
            ("x,z\n1,", "line 2: z is empty"),
            ("x,z\n1,NaN", "z is NaN, outside"),
            ("x,z,scale\n1,2,0", "scale is 0, outside"),
            ("x;z\n1,234;2", "decimals or thousands"),
            ("x;z\n1.234;2,5", "both 2,5 and 1.234"),
            ("x,z,yaw (rad)\n1,2,3", "says radians"),
        ];
        for (text, cause) in cases {
            let error = parse(text.as_bytes()).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
