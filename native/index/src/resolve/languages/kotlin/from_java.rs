//! Kotlin's declarations as Java sees them: `getTotal()`, `Registry.INSTANCE`, a companion's methods, and `CartKt`.

use patchbay_facts::inflection::uncapitalized;
use patchbay_facts::{Flags, Namespaces, ScopeId};

use super::LANGUAGE;
use crate::paths;
use crate::resolve::members::MemberQuery;
use crate::resolve::modules::module_target;
use crate::resolve::{Ident, Resolution, Resolver, Target, Ty, Type};
use crate::sources::FileId;

/// The names of the property that an accessor may be for.
fn property_names(accessor: &str) -> Vec<String> {
    match accessor.split_at_checked(3) {
        Some(("get", stem)) => vec![uncapitalized(stem), stem.to_owned()],
        Some(("set", stem)) => vec![uncapitalized(stem), format!("is{stem}")],
        // As with `isOpen()`, or an annotation's element.
        _ => vec![accessor.to_owned()],
    }
}

impl Resolver<'_> {
    pub(in crate::resolve::languages) fn kotlin_member_from_java(
        &mut self,
        ty: Ty,
        wanted: MemberQuery,
    ) -> Resolution {
        let ancestors = self.ancestors(ty);
        let mut classes = ancestors.iter().filter_map(|&it| self.class_of(it));
        let Some(class) = classes.find(|class| self.language(class.file) == LANGUAGE) else {
            return Resolution::default();
        };
        if wanted.name.text == "INSTANCE" && self.def(class).flags.has(Flags::SINGLETON) {
            return Target::Other(ty).into();
        }
        let companion = self.companion_of(class);
        let mut found =
            companion.map(|companion| self.overloaded_member(companion, wanted)).unwrap_or_default();
        for name in property_names(wanted.name.text)
            .iter()
            .filter(|_| wanted.namespaces.intersects(Namespaces::METHOD))
        {
            for holder in [ty].into_iter().chain(companion) {
                found = found.or_else(|| {
                    let property = self.nearest_member(
                        holder,
                        MemberQuery { name: Ident::new(name), namespaces: Namespaces::VALUE, ..wanted },
                    );
                    self.as_accessor(property, wanted.name)
                });
            }
        }
        found
    }

    /// A top-level property of the Kotlin file that Java names as a class.
    pub(in crate::resolve::languages) fn kotlin_variable_from_java(
        &mut self,
        file: FileId,
        accessor: Ident,
    ) -> Resolution {
        let mut found = Resolution::default();
        for name in property_names(accessor.text) {
            found =
                found.or_else(|| self.declared_in(file, ScopeId::TOP, Ident::new(&name), Namespaces::VALUE));
        }
        self.as_accessor(found, accessor)
    }

    /// It is undecided if it is spelled otherwise, since a rename of the property does not rewrite it.
    fn as_accessor(&mut self, property: Resolution, accessor: Ident) -> Resolution {
        let Some(&Target::Def { def, env, .. }) = property.targets.first() else {
            return Resolution::default();
        };
        if self.language(def.file) != LANGUAGE {
            return Resolution::default();
        }
        // A call of a field has that field's type.
        let function = self.intern(Type::Function { def, env, bound: true });
        Resolution {
            undecided: self.ident_of(def).name != accessor.name,
            ..self.derived(&property, function, false)
        }
    }

    /// `CartKt` stands for the top level of `Cart.kt`, unless the file says `@file:JvmName`.
    pub(in crate::resolve::languages) fn kotlin_file_class(
        &mut self,
        package: &str,
        name: Ident,
    ) -> Resolution {
        let Some(Target::Other(ty)) = self.own_java_package(package) else { return Resolution::default() };
        let Type::Package(package) = self.kind(ty) else { return Resolution::default() };
        let is_named = |file: FileId| {
            let is_renamed = self.facts(file).interned(name.name).is_some()
                && self.sources.text(file).as_str().contains(&format!("@file:JvmName(\"{}\")", name.text));
            is_renamed || name.text.strip_suffix("Kt") == Some(paths::stem(self.sources.path(file)))
        };
        let files = self.package_files(package);
        files
            .iter()
            .copied()
            .filter(|&file| self.language(file) == LANGUAGE && is_named(file))
            .map(module_target)
            .collect()
    }
}
