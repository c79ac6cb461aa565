//! Numbers as people read them.

/// What stands for a value that was not measured.
pub const NOT_MEASURED: &str = "–";

/// How many decimals show `digits` significant digits of `value`.
pub(super) fn decimals_for(value: f64, digits: i32) -> usize {
    if value == 0.0 {
        0
    } else {
        (digits - 1 - libm::log10(value.abs()).floor() as i32).max(0) as usize
    }
}

/// Three significant digits, or the whole number with its thousands apart.
pub fn figure(value: f64) -> String {
    if value.abs() >= 100.0 || value.fract() == 0.0 {
        return whole(value);
    }
    match decimals_for(value, 3) {
        decimals @ ..=6 => format!("{value:.decimals$}"),
        _ => format!("{value:.1e}"),
    }
}

pub fn whole(value: f64) -> String {
    let digits = format!("{:.0}", value.abs());
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{}", if value <= -0.5 { "-" } else { "" }, groups.join(","))
}

pub fn optional(value: Option<f64>) -> String {
    value.map_or(NOT_MEASURED.into(), figure)
}

/// Rounds towards the middle, so that only all is 100% and only none is 0%.
pub fn percent(share: f64) -> String {
    let tenths = (share * 1000.0).round();
    let tenths = if 0.0 < share && share < 1.0 { tenths.clamp(1.0, 999.0) } else { tenths };
    // Adding zero takes the sign off a negative one.
    format!("{}%", tenths / 10.0 + 0.0)
}

pub fn ratio(value: f64) -> String {
    format!("{value:.3}")
}

pub fn bytes(count: u64) -> String {
    match count {
        0..1024 => format!("{count} B"),
        1024..0x10_0000 => format!("{} KiB", figure(count as f64 / 1024.0)),
        0x10_0000..0x4000_0000 => format!("{} MiB", figure(count as f64 / 1024.0 / 1024.0)),
        _ => format!("{} GiB", figure(count as f64 / 1024.0 / 1024.0 / 1024.0)),
    }
}

/// "1 trial", "3 trials".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", whole(count as f64), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits_or_the_whole_number() {
        let values = [1_032_193.0, 48.732, 0.087_61, 3.0, 0.0, 123.4, 2.4e-7];
        assert_eq!(values.map(figure), ["1,032,193", "48.7", "0.0876", "3", "0", "123", "2.4e-7"]);
    }

    #[test]
    fn nearly_all_is_not_all() {
        assert_eq!(
            [0.0, 0.0001, 0.5, 0.9999, 1.0].map(percent),
            ["0%", "0.1%", "50%", "99.9%", "100%"]
        );
    }
}
