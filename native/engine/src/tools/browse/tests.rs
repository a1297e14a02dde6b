//! Tests, by their classes.

use globset::Glob;
use patchbay_index::query::{Scope, SymbolKind};
use patchbay_index::{DefRef, Query};
use patchbay_runners::Selection;
use patchbay_tool::{ErrorCode, Failure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::classes::Classes;
use super::{ClassName, MethodName, Paging, symbols};
use crate::tools::Context;
use crate::tools::tests::{Answer, Timeout, run, selection};

fn test_classes(query: &mut Query) -> Vec<DefRef> {
    let mut found = symbols(query, Scope::default(), &[SymbolKind::Class, SymbolKind::Module]);
    found.retain(|&def| query.is_test_class(def));
    found
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct ListTestClasses(Paging);

view!(
    ListTestClasses,
    "list_test_classes",
    "Every class of tests. run_tests also runs those that are in none.",
    |self, query| -> Classes {
        let found = test_classes(query);
        Classes::of(query, &found, &self.0)
    }
);

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListFailingTests {
    #[serde(default)]
    class_names: Vec<String>,
    /// A glob, such as Cart*.
    class_name_pattern: Option<String>,
    #[serde(flatten)]
    timeout: Timeout,
}

tool!(
    ListFailingTests,
    "list_failing_tests",
    Browse,
    Unbounded,
    "Runs all tests, or those of some classes, and lists the failures.",
    |self, context| -> Answer {
        let timeout = self.timeout;
        run(context, context.query(|query| self.select(query)).await?, timeout).await
    }
);

impl ListFailingTests {
    fn select(self, query: &mut Query) -> Result<Vec<Selection>, Failure> {
        let named = self
            .class_names
            .into_iter()
            .map(|class_name| ClassName { class_name, dictionary_name: None }.locate(query));
        let mut classes = named.collect::<Result<Vec<_>, _>>()?;
        if let Some(pattern) = &self.class_name_pattern {
            let glob = Glob::new(pattern)
                .map_err(|it| Failure::invalid_argument("classNamePattern", it.kind()))?
                .compile_matcher();
            classes.extend(test_classes(query).into_iter().filter(|&def| glob.is_match(query.name(def))));
            if classes.is_empty() {
                return Err(Failure::new(ErrorCode::SymbolNotFound, "no test class fits the pattern")
                    .fix("list_test_classes names them all"));
            }
        }
        Ok(if classes.is_empty() {
            vec![Selection::default()]
        } else {
            classes.into_iter().map(|def| selection(query, def)).collect()
        })
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct RunTestClass {
    #[serde(flatten)]
    class: ClassName,
    #[serde(flatten)]
    timeout: Timeout,
}

tool!(RunTestClass, "run_test_class", Browse, Unbounded, "Runs the tests of one class.", |self,
                                                                                          context|
 -> Answer {
    let chosen =
        context.query(move |query| self.class.locate(query).map(|class| selection(query, class))).await?;
    run(context, vec![chosen], self.timeout).await
});

#[derive(Clone, Deserialize, JsonSchema)]
struct OneTest {
    #[serde(flatten)]
    class: ClassName,
    selector: String,
    #[serde(flatten)]
    timeout: Timeout,
}

impl OneTest {
    async fn run(self, context: Context<'_>) -> Result<Answer, Failure> {
        let test = MethodName { class: self.class, selector: self.selector, is_meta: None };
        let select = move |query: &mut Query| {
            // An inherited test runs as the class that was named.
            let (class, method) = (test.class.locate(query)?, test.locate(query, true)?);
            let tests = vec![format!("{}.{}", query.qualified_name(class), query.name(method))];
            Ok(Selection { tests, ..selection(query, class) })
        };
        run(context, vec![context.query(select).await?], self.timeout).await
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct RunTestMethod(OneTest);

tool!(RunTestMethod, "run_test_method", Browse, Unbounded, "Runs one test.", |self, context| -> Answer {
    self.0.run(context).await
});

#[derive(Clone, Deserialize, JsonSchema)]
pub struct DescribeTestFailure(OneTest);

tool!(
    DescribeTestFailure,
    "describe_test_failure",
    Browse,
    Unbounded,
    "Runs one test, and says in full why it fails: message, values, trace and output.",
    |self, context| -> Answer {
        let mut answer = self.0.run(context).await?;
        answer.is_detailed = true;
        Ok(answer)
    }
);
