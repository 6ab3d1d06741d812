//! The reports as JUnit XML.

use super::{Report, Verdict};
use anyhow::Result;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

/// One suite, named after the device. A generated case has its family as its class.
pub fn document(device: &str, reports: &[Report]) -> Result<String> {
    let mut suite = TestSuite::new(device);
    suite.set_time(reports.iter().map(|report| report.time).sum()).add_test_cases(reports.iter().map(case));
    Ok(quick_junit::Report::new("utest_run").add_test_suite(suite).to_string()?)
}

fn case(report: &Report) -> TestCase {
    let explained = |mut status: TestCaseStatus, text: &str| {
        status.set_message(text.lines().next().unwrap_or_default()).set_description(text);
        status
    };
    let status = match &report.verdict {
        Verdict::Pass => TestCaseStatus::success(),
        Verdict::Skip(reason) => explained(TestCaseStatus::skipped(), reason),
        Verdict::Fail(fault) => explained(TestCaseStatus::non_success(NonSuccessKind::Failure), fault),
        Verdict::Lost(fault) => explained(TestCaseStatus::non_success(NonSuccessKind::Error), fault),
    };
    let mut case = TestCase::new(report.name, status);
    case.set_classname(report.name.split_once('.').map_or("general", |(family, _)| family)).set_time(report.time);
    case
}
