//! Laravel: Eloquent's queries, scopes, relations and accessors, facades, and the container.

use patchbay_facts::inflection::{camel_case, uncapitalized};
use patchbay_facts::{Expr, Kind, Language, Namespaces};

use super::Framework;
use crate::resolve::members::MemberQuery;
use crate::resolve::{Ident, Resolution, Resolver, Ty, Type};
use crate::sources::NodeRef;

pub(super) static FRAMEWORK: Framework = Framework {
    value: |resolver, node| resolver.laravel_value(node),
    member: |resolver, ty, wanted, found| {
        if found.has_defs() { None } else { resolver.laravel_member(ty, wanted) }
    },
    ..Framework::new(Language::Php, &["Illuminate"])
};

const MODELS: [&str; 5] = ["Model", "Authenticatable", "User", "Pivot", "MorphPivot"];
const TO_ONE: [&str; 4] = ["belongsTo", "hasOne", "morphOne", "hasOneThrough"];
const TO_MANY: [&str; 6] =
    ["hasMany", "belongsToMany", "morphMany", "morphToMany", "morphedByMany", "hasManyThrough"];

impl Resolver<'_> {
    /// `app(Mailer::class)` gives a `Mailer`, and a call of a relation's method gives a query of what it relates to.
    fn laravel_value(&mut self, call: NodeRef) -> Option<Ty> {
        let sources = self.sources;
        let callee = sources.callee(call)?;
        if matches!(sources.last_name(callee), "app" | "resolve" | "make" | "makeWith") {
            let class = self.value(sources.argument(call, 0, "")?);
            return matches!(self.kind(class), Type::Static(_)).then(|| self.as_type(class));
        }
        sources.qualifier(callee)?;
        let method = self.resolution(callee);
        let (record, _) = self.eloquent_relation(&method)?;
        Some(self.standard(Language::Php, Ident::of("Query"), &[record]))
    }

    /// For a method that returns `$this->hasMany(Post::class)`: a `Post`, and whether there are many.
    fn eloquent_relation(&mut self, method: &Resolution) -> Option<(Ty, bool)> {
        let sources = self.sources;
        let method =
            method.defs().find(|&def| def.file.is_workspace() && sources.def(def).kind == Kind::Method)?;
        let mut chain = std::iter::successors(Some(method.file.node(sources.def(method).value)), |&link| {
            sources.qualifier(sources.callee(link)?)
        });
        let relation = chain.find(|&link| {
            TO_ONE.contains(&sources.callee_name(link)) || TO_MANY.contains(&sources.callee_name(link))
        })?;
        Some((
            self.type_at(sources.argument(relation, 0, "")?),
            TO_MANY.contains(&sources.callee_name(relation)),
        ))
    }

    fn laravel_member(&mut self, ty: Ty, wanted: MemberQuery) -> Option<Resolution> {
        if self.is_standard_instance(ty, "Query") {
            let record = self.member_type(ty, Ident::of("__record__"), Language::Php)?;
            return self.scope_of_model(record, ty, wanted);
        }
        if !self.is_source_instance(ty) {
            return None;
        }
        if !wanted.on_instance && self.extends_library_class(ty, &["Facade"]) {
            return self.behind_facade(ty, wanted);
        }
        if !self.extends_library_class(ty, &MODELS) {
            return None;
        }
        if wanted.namespaces == Namespaces::FIELD {
            return self.model_attribute(ty, wanted);
        }
        let query = self.standard(Language::Php, Ident::of("Query"), &[ty]);
        let standard = self.nearest_member(query, MemberQuery { receiver: query, ..wanted });
        self.scope_of_model(ty, query, wanted).or(Some(standard).filter(Resolution::has_defs))
    }

    fn model_method(&mut self, model: Ty, name: &str) -> Option<Resolution> {
        let found = self.map_options(model, |this, it| {
            if let Type::This(class) = this.kind(it) { this.own_instance(class) } else { it }
        });
        let wanted = MemberQuery {
            name: Ident::new(name),
            namespaces: Namespaces::METHOD,
            language: Language::Php,
            receiver: model,
            on_instance: true,
        };
        Some(self.nearest_member(found, wanted)).filter(Resolution::has_defs)
    }

    /// `->active()` runs `scopeActive`, and goes on with the query.
    fn scope_of_model(&mut self, model: Ty, query: Ty, wanted: MemberQuery) -> Option<Resolution> {
        let scope = self
            .model_method(model, &format!("scope{}", camel_case(wanted.name.text)))
            .filter(|_| wanted.namespaces == Namespaces::METHOD)?;
        let like_where = self.member_type(query, Ident::of("where"), Language::Php)?;
        Some(self.derived(&scope, like_where, false))
    }

    /// `$user->posts` reads a relation, and `$user->full_name` runs `getFullNameAttribute` or `fullName`.
    fn model_attribute(&mut self, model: Ty, wanted: MemberQuery) -> Option<Resolution> {
        let stem = camel_case(wanted.name.text);
        if let Some(method) = self.model_method(model, &uncapitalized(&stem)) {
            let ty = match self.eloquent_relation(&method) {
                Some((record, true)) => self.standard(Language::Php, Ident::of("Items"), &[record]),
                Some((record, false)) => record,
                None => Ty::UNKNOWN,
            };
            return Some(self.derived(&method, ty, false));
        }
        let mut accessors = self.model_method(model, &format!("get{stem}Attribute")).unwrap_or_default();
        let getter = self.type_of_resolution(&accessors);
        let ty = self.result_of(getter, Language::Php);
        accessors.add(self.model_method(model, &format!("set{stem}Attribute")).unwrap_or_default());
        accessors.has_defs().then(|| self.derived(&accessors, ty, false))
    }

    /// A facade whose `getFacadeAccessor` returns `Service::class` has that class's methods.
    fn behind_facade(&mut self, facade: Ty, wanted: MemberQuery) -> Option<Resolution> {
        let accessor = self.model_method(facade, "getFacadeAccessor")?.defs().next()?;
        let returned = accessor.file.node(self.def(accessor).value);
        let service = self.type_at(returned);
        let is_class = !matches!(self.expr(returned), Expr::Text(_));
        Some(self.member(service, wanted.name, wanted.namespaces, Language::Php))
            .filter(|found| is_class && found.has_defs())
    }
}
