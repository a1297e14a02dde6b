//! Inference between types that share no declaration: by their members, and into computed types.

use patchbay_facts::{Expr, NodeId, TypeOperator};

use super::{Inference, MAX_STRUCTURAL_DEPTH};
use crate::resolve::types::{Env, Tys};
use crate::resolve::{Resolver, Ty, Type};
use crate::sources::{DefRef, NodeRef};

/// A larger type is a library's set of options or attributes, which a named type is not matched against.
const MAX_MEMBERS: usize = 64;

impl Resolver<'_> {
    fn deeper(&mut self, inference: &mut Inference, infer: impl FnOnce(&mut Self, &mut Inference)) {
        if inference.structural_depth < MAX_STRUCTURAL_DEPTH {
            inference.structural_depth += 1;
            infer(self, inference);
            inference.structural_depth -= 1;
        }
    }

    pub(super) fn infer_from_members(&mut self, pattern: Ty, actual: Ty, inference: &mut Inference) {
        if self.primitive_class(actual).is_some() {
            return;
        }
        self.deeper(inference, |this, inference| {
            let language = inference.language;
            // A literal's keys are few, and in the order in which one may tell the type of the next.
            let is_literal =
                matches!(this.kind(actual), Type::Instance(def, _) if this.def(def).node.is_some());
            let properties = this.properties(if is_literal { actual } else { pattern }, language);
            for property in properties.iter().take(MAX_MEMBERS) {
                if !this.has_unsolved_parameter(pattern, inference) {
                    return;
                }
                if let Some(wanted) = this.declared_property(pattern, property.key, language)
                    && this.has_unsolved_parameter(wanted, inference)
                    && let Some(given) = this.declared_property(actual, property.key, language)
                {
                    this.infer(wanted, given, inference);
                }
            }
            if let Some(entry) = this
                .entry_of(pattern, language)
                .filter(|&entry| this.has_unsolved_parameter(entry, inference))
            {
                let given = this.any_property(actual, language);
                this.infer(entry, given, inference);
            }
        });
    }

    pub(super) fn infer_to_computed(
        &mut self,
        node: NodeRef,
        env: Env,
        actual: Ty,
        inference: &mut Inference,
    ) {
        let Expr::Computed { operator, operands, .. } = self.expr(node) else { return };
        let operands: Vec<_> = self.nodes(node.file, operands).collect();
        match operator {
            TypeOperator::Conditional => self.deeper(inference, |this, inference| {
                for &branch in &operands[2..4] {
                    let branch = this.operand(branch, env);
                    this.guess(branch, actual, inference);
                }
            }),
            TypeOperator::Template => {
                let patterns: Tys = operands.iter().map(|&operand| self.operand(operand, env)).collect();
                let Some(pieces) = self.split_by_template(&patterns, actual) else { return };
                for (pattern, piece) in patterns.into_iter().zip(pieces) {
                    self.infer(pattern, piece, inference);
                }
            }
            TypeOperator::Mapped => {
                if let Expr::Def(def) = self.expr(operands[0]) {
                    self.infer_to_mapped(node.file.def(def), env, actual, inference);
                }
            }
            TypeOperator::Keyof | TypeOperator::IndexedAccess => {}
        }
    }

    fn infer_to_mapped(&mut self, def: DefRef, env: Env, actual: Ty, inference: &mut Inference) {
        let mapped = self.facts(def.file).mapped(def.id);
        if mapped.source.is_some() {
            // `Partial<T>` is much like its `T`. Any other value would have to be undone for each member.
            let source = self.operand(def.file.node(mapped.source), env);
            let keeps_values = self.is_indexed_access(def.file.node(mapped.value), mapped.source);
            return self.guess(source, if keeps_values { actual } else { Ty::UNKNOWN }, inference);
        }
        let keys = self.operand(def.file.node(mapped.keys), env);
        let given_keys = self.keyof(actual, inference.language);
        self.infer(keys, given_keys, inference);
        let value = self.operand(def.file.node(mapped.value), env);
        if self.has_unsolved_parameter(value, inference) {
            let given = self.any_property(actual, inference.language);
            self.infer(value, given, inference);
        }
    }

    /// Whether `value` is `source[…]`.
    fn is_indexed_access(&self, value: NodeRef, source: NodeId) -> bool {
        let Expr::Computed { operator: TypeOperator::IndexedAccess, operands, .. } = self.expr(value) else {
            return false;
        };
        let name = |node| self.expr(node).spelling().map(|(name, _)| name);
        self.nodes(value.file, operands).next().and_then(name) == name(value.with(source))
    }
}
