//! Angular's injector gives an instance of the class that it is asked for, be Angular installed or not.

use patchbay_facts::Language;

use super::Framework;
use crate::resolve::{Resolver, Ty, Type};
use crate::sources::NodeRef;

pub(super) static FRAMEWORK: Framework = Framework {
    value: |resolver, node| resolver.injected(node),
    ..Framework::new(Language::TypeScript, &["@angular/core"])
};

impl Resolver<'_> {
    /// `inject(Service)` or `TestBed.inject(Service)`.
    fn injected(&mut self, call: NodeRef) -> Option<Ty> {
        let sources = self.sources;
        let callee = sources.callee(call).filter(|&callee| sources.last_name(callee) == "inject")?;
        if sources.qualifier(callee).is_some_and(|object| sources.last_name(object) != "TestBed") {
            return None;
        }
        // Where there is a declaration, the workspace's or the package's, that says more.
        if self.resolution(callee).has_defs() {
            return None;
        }
        let token = self.value(sources.argument(call, 0, "")?);
        match self.kind(token) {
            Type::Static(instance) if self.is_source_instance(instance) => Some(instance),
            _ => None,
        }
    }
}
