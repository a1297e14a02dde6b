//! Statements that allow for a missing name or a wrong call in the code that they hold.

use ruff_python_ast::{self as ast, Stmt};
use ruff_text_size::Ranged;

use super::{Lowering, end, span, start};
use crate::PassageKind;

const ERRORS_OF_NAMES: [&str; 5] =
    ["ImportError", "ModuleNotFoundError", "AttributeError", "NameError", "TypeError"];
/// A condition with one of these chooses code for what this interpreter or this object has.
const PROBES: [&str; 8] =
    ["hasattr(", "getattr(", "globals()", "locals()", "dir(", "version_info", "PY2", "PY3"];

impl Lowering<'_> {
    pub(super) fn note_guard(&mut self, statement: &Stmt) {
        let is_guard = match statement {
            Stmt::Try(it) => return self.note_handlers(it),
            Stmt::If(it) => {
                let others = it.elif_else_clauses.iter().filter_map(|clause| clause.test.as_ref());
                std::iter::once(&*it.test).chain(others).any(|test| self.has_any(test, &PROBES))
            }
            Stmt::With(it) => it.items.iter().any(|item| {
                self.has_any(item, &["raises", "Raises", "suppress"])
                    && self.has_any(item, &["Exception", "Error"])
            }),
            _ => false,
        };
        if is_guard {
            self.b.passage(PassageKind::Guarded, span(statement));
        }
    }

    fn note_handlers(&mut self, it: &ast::StmtTry) {
        for ast::ExceptHandler::ExceptHandler(handler) in &it.handlers {
            let caught = handler.type_.as_deref();
            if caught.is_some_and(|classes| self.has_any(classes, &ERRORS_OF_NAMES)) {
                // The handler often names what only another version has.
                self.b.passage(PassageKind::Guarded, start(it)..end(handler));
            } else if caught.is_none_or(|classes| self.has_any(classes, &["Exception"])) {
                // Catching everything makes an import optional, but is no sign that other code is meant to fail.
                for import in it.body.iter().filter(|it| it.is_import_stmt() || it.is_import_from_stmt()) {
                    self.b.passage(PassageKind::Guarded, span(import));
                }
            }
        }
    }

    fn has_any(&self, node: &impl Ranged, signs: &[&str]) -> bool {
        let text = &self.source[node.range()];
        signs.iter().any(|sign| text.contains(sign))
    }
}
