//! Java's packages, which files declare wherever they lie.

use std::collections::BTreeMap;
use std::rc::Rc;

use patchbay_facts::{Language, Namespaces};

use crate::paths;
use crate::resolve::{Ident, Resolution, Resolver, Target, Type};
use crate::sources::FileId;

pub(super) type Packages = BTreeMap<String, Vec<FileId>>;

impl Resolver<'_> {
    fn java_packages(&mut self) -> Rc<Packages> {
        let sources = self.sources;
        let collect = || {
            let mut packages = Packages::new();
            let files: Vec<_> = sources.ids_in(Language::Java).collect();
            for run in files.chunk_by(|&a, &b| sources.package(a) == sources.package(b)) {
                packages.entry(sources.package(run[0]).to_owned()).or_default().extend(run);
            }
            Rc::new(packages)
        };
        self.memo.languages.java.packages.get_or_insert_with(collect).clone()
    }

    /// The package `name`, if it or one below it is the workspace's.
    pub(in crate::resolve::languages) fn own_java_package(&mut self, name: &str) -> Option<Target> {
        let packages = self.java_packages();
        let prefix = format!("{name}.");
        let has_children =
            packages.range(prefix.clone()..).next().is_some_and(|(next, _)| next.starts_with(&prefix));
        let files = packages.get(name).map(Vec::as_slice).or(has_children.then_some(&[]))?;
        let package = self.package(Language::Java, name, || files.into());
        Some(self.package_target(package))
    }

    pub(in crate::resolve::languages) fn java_package(&mut self, name: &str) -> Target {
        self.own_java_package(name)
            .unwrap_or_else(|| self.library_target(Language::Java, name, is_standard(name)))
    }

    /// A name in one of the workspace's packages that no file there declares.
    pub(in crate::resolve::languages) fn java_outside_member(
        &mut self,
        package: &str,
        name: Ident,
        namespaces: Namespaces,
    ) -> Resolution {
        if !name.text.starts_with(char::is_uppercase) {
            return self.java_package(&format!("{package}.{}", name.text)).into();
        }
        let known = if is_standard(package) {
            self.in_prelude(Language::Java, name, namespaces)
        } else {
            Resolution::default()
        };
        known
            .or_else(|| self.kotlin_file_class(package, name))
            .or_else(|| self.library_target(Language::Java, name.text, false).into())
    }

    pub(in crate::resolve::languages) fn java_global(
        &mut self,
        file: FileId,
        name: Ident,
        namespaces: Namespaces,
    ) -> Resolution {
        if !namespaces.intersects(Namespaces::TYPE) {
            return Resolution::default();
        }
        let own = self.facts(file).text(self.facts(file).package);
        // `java.lang` is imported everywhere, and the workspace may be the JDK.
        for package in [own, "java.lang"] {
            let Some(Target::Other(ty)) = self.own_java_package(package) else { continue };
            if matches!(self.kind(ty), Type::Package(_)) {
                let found = self.member(ty, name, namespaces, Language::Java);
                // Modules of one repository may each have a class of that name.
                let closeness = |def: &crate::sources::DefRef| {
                    paths::shared_length(self.sources.path(def.file), self.sources.path(file))
                };
                if let Some(nearest) =
                    found.defs().filter(|def| def.file.is_workspace()).max_by_key(closeness)
                {
                    return Target::plain(nearest).into();
                }
            }
        }
        self.kotlin_file_class(own, name).or_else(|| self.own_java_package(name.text).into_iter().collect())
    }
}

fn is_standard(package: &str) -> bool {
    matches!(package.split('.').next(), Some("java" | "kotlin" | "kotlinx"))
}
