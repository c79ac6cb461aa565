//! The detector of level shifts, on series that other projects publish with their change points.

use harness::analysis::shifts::{LEAST_SHIFT, levels};
use serde_json::Value;

use crate::corpus;

fn json(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(corpus(&format!("series/{path}.json"))).unwrap()).unwrap()
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|value| value.as_f64().unwrap()).collect()
}

fn starts(series: &[f64], least_change: f64) -> Vec<usize> {
    levels(series, least_change).iter().skip(1).map(|level| level.span.start).collect()
}

/// As the index does it.
fn starts_in_times(times: &[f64]) -> Vec<usize> {
    starts(&Vec::from_iter(times.iter().map(|time| time.ln())), LEAST_SHIFT.ln_1p())
}

/// How many of the `expected` have a shift within five runs, and how many shifts have none.
fn score(name: &str, found: &[usize], expected: &[usize]) -> (usize, usize) {
    let near = |at: &&usize, others: &[usize]| others.iter().any(|other| other.abs_diff(**at) <= 5);
    println!("{name}: found {found:?}, expected {expected:?}");
    (
        expected.iter().filter(|at| near(at, found)).count(),
        found.iter().filter(|at| !near(at, expected)).count(),
    )
}

#[test]
#[ignore = "needs HARNESS_CORPUS"]
fn tigerbeetle_s_shifts_include_those_that_apache_otava_finds() {
    assert_eq!(
        score("tigerbeetle", &starts_in_times(&numbers(&json("otava/tigerbeetle"))), &[15, 71]),
        (2, 3)
    );
}

/// Van den Burg and Williams's control series, whose change points are known by construction.
#[test]
#[ignore = "needs HARNESS_CORPUS"]
fn turing_control_series() {
    let expected: [&[usize]; 5] = [&[146], &[97], &[179], &[341], &[]];
    let scores = (1..).zip(expected).map(|(number, expected)| {
        let name = format!("tcpd/quality_control_{number}");
        score(&name, &starts(&numbers(&json(&name)["series"][0]["raw"]), 0.0), expected)
    });
    // The first series has a trend and the fourth has cycles, which flat levels can only follow in steps.
    assert_eq!(Vec::from_iter(scores), [(1, 1), (1, 0), (1, 0), (1, 14), (0, 0)]);
}

/// The times are those at which Mozilla's own detector alerts, not human labels.
#[test]
#[ignore = "needs HARNESS_CORPUS"]
fn firefox_series() {
    let alerts: [(&str, &[i64]); 7] = [
        ("runs1", &[1_365_019_665]),
        ("runs2", &[1_357_704_596, 1_358_971_894, 1_365_014_104]),
        ("runs3", &[1_335_293_827, 1_338_839_958]),
        ("runs4", &[1_364_922_838]),
        ("runs5", &[]),
        ("a11y", &[1_366_197_637, 1_367_799_757]),
        ("tp5rss", &[1_372_846_906, 1_373_413_365, 1_373_424_974]),
    ];
    let scores = alerts.map(|(name, alerts)| {
        let runs = json(&format!("perfherder/{name}"));
        let runs = runs["test_runs"].as_array().unwrap().iter();
        let mut runs: Vec<_> =
            runs.map(|run| (run[2].as_i64().unwrap(), run[3].as_f64().unwrap())).collect();
        runs.sort_by_key(|(time, _)| *time);
        let expected: Vec<_> =
            alerts.iter().map(|alert| runs.partition_point(|(time, _)| time < alert)).collect();
        score(
            name,
            &starts_in_times(&Vec::from_iter(runs.iter().map(|(_, value)| *value))),
            &expected,
        )
    });
    // The misses are changes of 1.4% to 3.5%. All six extras in runs5 are changes of over 30 times.
    assert_eq!(scores, [(1, 0), (3, 3), (1, 0), (1, 3), (0, 6), (0, 0), (2, 0)]);
}
