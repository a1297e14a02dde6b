//! Symfony and Doctrine: services and repositories that are asked for by their class.

use patchbay_facts::{Expr, Language, Name};

use super::Framework;
use crate::resolve::members::MemberQuery;
use crate::resolve::{Ident, Resolution, Resolver, Ty, Type};
use crate::sources::{DefRef, NodeRef};

pub(super) static FRAMEWORK: Framework = Framework {
    value: |resolver, node| resolver.asked_for_by_class(node),
    member: |resolver, ty, wanted, found| {
        if found.has_defs() { None } else { resolver.repository_member(ty, wanted) }
    },
    ..Framework::new(Language::Php, &["Symfony", "Doctrine"])
};

impl Resolver<'_> {
    /// `$container->get(Mailer::class)`, `$manager->find(Post::class, $id)` and `getRepository(Post::class)`.
    fn asked_for_by_class(&mut self, call: NodeRef) -> Option<Ty> {
        let sources = self.sources;
        let name = sources.callee_name(call);
        if !matches!(name, "get" | "find" | "getReference" | "getRepository")
            || self.resolution(sources.callee(call)?).has_defs()
        {
            return None;
        }
        let class = self.value(sources.argument(call, 0, "")?);
        let Type::Static(instance) = self.kind(class) else { return None };
        if name != "getRepository" {
            return Some(instance);
        }
        let own = self.class_of(instance).and_then(|entity| self.class_after(entity, "repositoryClass"));
        Some(own.unwrap_or_else(|| self.standard(Language::Php, Ident::of("Repository"), &[instance])))
    }

    /// The class that is given as the argument `key` of an attribute on `entity`.
    fn class_after(&mut self, entity: DefRef, key: &str) -> Option<Ty> {
        let facts = self.facts(entity.file);
        let (id, _) = facts.spellings(facts.interned(Name::new(key))?).next()?;
        let Expr::Key { value, .. } = facts.expr(id) else { return None };
        Some(self.type_at(entity.file.node(value)))
    }

    /// A repository names its entity in `parent::__construct($registry, Post::class)`.
    fn repository_member(&mut self, ty: Ty, wanted: MemberQuery) -> Option<Resolution> {
        let class = self.class_of(ty).filter(|it| it.file.is_workspace())?;
        if !self.extends_library_class(ty, &["ServiceEntityRepository"]) {
            return None;
        }
        let sources = self.sources;
        let entity =
            sources.calls_named(class.file, "__construct").find_map(|call| sources.argument(call, 1, ""))?;
        let entity = self.type_at(entity);
        let repository = self.standard(Language::Php, Ident::of("Repository"), &[entity]);
        Some(self.nearest_member(repository, wanted)).filter(Resolution::has_defs)
    }
}
