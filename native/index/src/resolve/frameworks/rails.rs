//! Active Record: a model's class has the methods of a relation of its records, and a relation the model's scopes.

use patchbay_facts::{Language, Name, Namespaces};

use super::Framework;
use crate::resolve::members::MemberQuery;
use crate::resolve::{Ident, Resolution, Resolver, Ty, Type};

pub(super) static FRAMEWORK: Framework = Framework {
    member: |resolver, ty, wanted, found| resolver.active_record_member(ty, wanted, found),
    ..Framework::new(Language::Ruby, &[])
};

impl Resolver<'_> {
    fn active_record_member(
        &mut self,
        ty: Ty,
        wanted: MemberQuery,
        found: &Resolution,
    ) -> Option<Resolution> {
        if found.has_defs() || wanted.namespaces != Namespaces::METHOD {
            return None;
        }
        if self.is_standard_instance(ty, "Relation") {
            let record = self.item_of(ty, Language::Ruby)?;
            let model = self.map_options(record, Self::static_of);
            return Some(self.member(model, wanted.name, wanted.namespaces, Language::Ruby))
                .filter(Resolution::has_defs);
        }
        if wanted.on_instance || !self.is_active_record(ty) {
            return None;
        }
        let relation = self.standard(Language::Ruby, Ident::of("Relation"), &[ty]);
        Some(self.nearest_member(relation, MemberQuery { receiver: relation, on_instance: true, ..wanted }))
            .filter(Resolution::has_defs)
    }

    fn is_active_record(&mut self, ty: Ty) -> bool {
        self.ancestors(ty).iter().any(|&ancestor| match self.kind(ancestor) {
            Type::Instance(class, _) => self
                .sources
                .text(class.file)
                .slice(self.def(class).pos, self.def(class).header_end)
                .ends_with("ActiveRecord::Base"),
            Type::Foreign { name, .. } => name == Name::of("ApplicationRecord"),
            _ => false,
        })
    }
}
