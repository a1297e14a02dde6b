use std::path::Path;

use super::{TapOutput, events_of};
use crate::{
    classes::Sources,
    event::{Event, Parser},
};

const JUNIT: &str = r#"<?xml version="1.0"?>
<testsuites><testsuite name="outer"><testsuite name="inner">
  <testcase classname="shop.CartTest$Empty" name="total()"/>
  <testcase classname="shop.CartTest" name="later"><skipped/></testcase>
  <testcase classname="shop.CartTest" name="flaky"><flakyFailure message="once"/></testcase>
  <testcase classname="shop.CartTest" name="pay"><error type="Declined" message="no &#27;funds"/></testcase>
</testsuite></testsuite></testsuites>"#;

const TRX: &str = r#"<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
  <UnitTestResult testId="1" testName="Rows" outcome="Failed"><InnerResults>
    <UnitTestResult testId="1" testName="Rows (1)" outcome="Passed"/>
    <UnitTestResult testId="1" testName="Shop.CartTests.Rows(n: 2.5)" outcome="Timeout">
      <Output><ErrorInfo><Message>late</Message></ErrorInfo></Output>
    </UnitTestResult>
  </InnerResults></UnitTestResult></Results>
  <TestDefinitions><UnitTest id="1"><TestMethod className="Shop.CartTests, Shop"/></UnitTest></TestDefinitions>
</TestRun>"#;

const TAP: &str = "1..5\nok 1 - adds C# up\nnot ok 2 pays\n# declined\n    not ok 1 - inner\nok 3 # SKIP\nnot ok 4 - later # TODO\nok\n";

fn summary(events: Vec<Event>) -> Vec<String> {
    let line = |event| match event {
        Event::Passed(test) => format!("passed {}", test.name),
        Event::Skipped(test) => format!("skipped {}", test.name),
        Event::Failed { test, failure } => {
            format!("failed {}: {}", test.name, failure.message.trim().lines().next().unwrap_or_default())
        }
        other => format!("{other:?}"),
    };
    events.into_iter().map(line).collect()
}

fn from_xml(xml: &str) -> Result<Vec<String>, String> {
    events_of(xml, &Sources::new(Path::new("/nowhere"), &[])).map(summary)
}

fn from_tap(text: &str) -> Vec<String> {
    let mut parser = TapOutput::default();
    let mut events = Vec::new();
    text.lines().for_each(|line| parser.line(line, &mut events));
    parser.end(false, &mut events);
    summary(events)
}

#[test]
fn reports_give_each_test_once() {
    assert_eq!(
        from_xml(JUNIT).unwrap(),
        [
            "passed CartTest.Empty.total",
            "skipped CartTest.later",
            "passed CartTest.flaky",
            "failed CartTest.pay: Declined: no funds"
        ]
    );
    assert_eq!(from_xml(TRX).unwrap(), ["passed CartTests.Rows (1)", "failed CartTests.Rows(n: 2.5): late"]);
    assert_eq!(from_xml(&JUNIT.replace('\n', "\r\n")), from_xml(JUNIT));
    assert!(from_xml("<coverage/>").unwrap_err().contains("<coverage>"));
}

#[test]
fn tap_is_complete_only_when_its_plan_is_met() {
    assert_eq!(
        from_tap(TAP),
        [
            "passed adds C# up",
            "failed pays: declined",
            "skipped test 3",
            "skipped later",
            "passed test 5",
            "Done"
        ]
    );
    assert!(from_tap("ok 1\nnot ok it broke")[1].starts_with("failed it broke"));
    assert_eq!(from_tap("1..2\nok 1"), ["passed test 1"]);
    assert_eq!(from_tap("ok 1\nBail out! no database"), ["passed test 1"]);
    assert_eq!(from_tap("ok  \texample.com/shop\t0.1s\nok then"), ["Opaque"]);
}

#[test]
fn a_report_that_is_cut_short_is_never_complete() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        for xml in [JUNIT, TRX] {
            assert!(from_xml(&xml[..random.usize(..xml.len())]).is_err());
        }
        let cut = &TAP[..random.usize(4..TAP.len() - 2)];
        assert!(!from_tap(cut).contains(&"Done".to_owned()), "{cut}");
    }
}

#[test]
fn damage_adds_no_test() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..1000 {
        let mut text = JUNIT.to_owned();
        let at = random.usize(..text.len());
        text.replace_range(at..=at, ["", "<", "\"", "&", "é", "\0"][random.usize(..6)]);
        assert!(from_xml(&text).unwrap_or_default().len() <= 4, "{text}");
    }
}
