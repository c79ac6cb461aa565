//! JUnit XML: a test case for each check and each unsupported variant, and one for the verdict.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::Results;
use crate::analysis::checks::Status;
use crate::analysis::verdict::Verdict;
use crate::report::overview;

pub fn render(results: Results<'_>) -> String {
    let Results { run, tables, .. } = results;
    let experiment = &run.info.experiment;
    let failure = || TestCaseStatus::non_success(NonSuccessKind::Failure);
    let mut report = Report::new(experiment.as_str());
    for adapter in run.info.adapters() {
        let mut suite = TestSuite::new(format!("{experiment}: {adapter}"));
        let mut add = |name: String, status| {
            let mut case = TestCase::new(name, status);
            case.set_classname(format!("{experiment}.{}", adapter.backend));
            suite.add_test_case(case);
        };
        for check in tables.checks.iter().filter(|check| check.backend == adapter.backend) {
            let mut status = match check.status {
                Status::Pass => TestCaseStatus::success(),
                Status::Fail => failure(),
                Status::Uninformative | Status::NotApplicable => TestCaseStatus::skipped(),
            };
            status.set_message(format!("{}: {}", check.status, overview::check_line(check)));
            add(format!("{}: {} {}", check.variant, check.check, check.measured()), status);
        }
        for support in run.info.support.iter().filter(|it| it.backend == adapter.backend) {
            let Some(why) = &support.unsupported else { continue };
            let mut status = TestCaseStatus::skipped();
            status.set_message(format!("unsupported: {why}"));
            add(format!("{}: drawn", support.variant), status);
        }
        report.add_test_suite(suite);
    }
    if let Some(headline) = results.headline() {
        let mut status =
            if results.counted() == Verdict::Pass { TestCaseStatus::success() } else { failure() };
        status.set_message(headline);
        let mut case = TestCase::new("verdict", status);
        case.set_classname(experiment.as_str());
        let mut suite = TestSuite::new(experiment.as_str());
        suite.add_test_case(case);
        report.add_test_suite(suite);
    }
    report.to_string().expect("writing to memory")
}
