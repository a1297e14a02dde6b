//! pytest.

use patchbay_facts::{Kind, Language};

use super::Framework;
use crate::query::{Query, Use};
use crate::sources::DefRef;

pub(super) static FRAMEWORK: Framework = Framework {
    loads: &["conftest.py"],
    reads: &[
        "pytestmark",
        "pytest_*",
        "setup_module",
        "teardown_module",
        "setup_class",
        "teardown_class",
        "setup_method",
        "teardown_method",
        "setup_function",
        "teardown_function",
        "setUpModule",
        "tearDownModule",
        "load_tests",
    ],
    uses: Some(fixture_uses),
    ..Framework::new(Language::Python, &["pytest"])
};

/// The parameters that a fixture fills.
fn fixture_uses(query: &mut Query, fixture: DefRef) -> Vec<Use> {
    if !query.resolver.is_fixture(fixture) {
        return Vec::new();
    }
    let sources = query.sources;
    let namesakes = sources.named(Language::Python, query.name(fixture));
    let mut filled: Vec<_> = namesakes.filter(|&it| sources.def(it).kind == Kind::Parameter).collect();
    filled.retain(|&it| query.resolver.filling_fixture(it) == Some(fixture));
    filled.into_iter().map(|parameter| query.use_at(parameter.file, sources.def(parameter).pos)).collect()
}
