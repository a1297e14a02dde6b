//! Django's models: relations, managers and querysets.
//!
//! A manager or queryset is an instance of its own class, with one more binding: the `M` of
//! `prelude/django.txt`, which is its model. What its class does not declare in the workspace is typed by that
//! file, so `Book.objects.published().first()` is a `Book` even through a queryset of the user's.

use std::rc::Rc;

use patchbay_facts::{Expr, Flags, Kind, Language, Name, Namespaces, ScopeId};
use rustc_hash::FxHashMap;

use super::Framework;
use crate::preludes::DJANGO;
use crate::resolve::members::MemberQuery;
use crate::resolve::types::Env;
use crate::resolve::values::FieldAccess;
use crate::resolve::{Ident, Resolution, Resolver, Ty, Type};
use crate::sources::{DefRef, FileId, NodeRef};

pub(super) static FRAMEWORK: Framework = Framework {
    value: |resolver, node| resolver.django_value(node),
    field: |resolver, access| resolver.model_field(access),
    member: |resolver, ty, wanted, found| {
        resolver.manager_member(ty, wanted, found).or_else(|| resolver.model_member(ty, wanted, found))
    },
    keyword: |resolver, key| resolver.lookup_keyword(key),
    ..Framework::new(Language::Python, &["django"])
};

const MODELS: &[&str] =
    &["Model", "AbstractUser", "AbstractBaseUser", "MPTTModel", "TimeStampedModel", "PolymorphicModel"];
const MANAGERS: &[&str] = &["Manager", "BaseManager", "QuerySet", "BaseUserManager", "UserManager"];
/// Methods whose keyword arguments are the model's fields.
const LOOKUPS: &[&str] =
    &["filter", "exclude", "get", "create", "update", "get_or_create", "update_or_create"];

/// Fields that point at other models, by the name of the accessor that they give to those.
type Accessors = FxHashMap<Name, Vec<DefRef>>;

#[derive(Default)]
pub(super) struct Cache {
    accessors: Option<Rc<Accessors>>,
    /// The setting `AUTH_USER_MODEL`.
    user_model: Option<Option<Rc<str>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Relation {
    ManyToOne,
    OneToOne,
    ManyToMany,
}

const RELATION_FIELDS: [(&str, Relation); 3] = [
    ("ForeignKey", Relation::ManyToOne),
    ("OneToOneField", Relation::OneToOne),
    ("ManyToManyField", Relation::ManyToMany),
];

impl Relation {
    /// Libraries name their own relation fields after Django's, as `TreeForeignKey`.
    fn of(field_class: &str) -> Option<Self> {
        let found = RELATION_FIELDS
            .into_iter()
            .find(|(name, _)| field_class.ends_with(name) && !field_class.starts_with("Generic"));
        found.map(|(_, relation)| relation)
    }
}

impl Resolver<'_> {
    fn described(&self, name: &str) -> Option<DefRef> {
        self.sources.bound(DJANGO, ScopeId::TOP, Name::new(name)).next()
    }

    fn is_model(&mut self, ty: Ty) -> bool {
        self.class_of(ty).is_some_and(|class| class.file.is_workspace())
            && self.extends_library_class(ty, MODELS)
    }

    /// A manager of `model`, of the workspace's class `own` if it has one.
    fn manager_of(&mut self, model: Ty, own: Option<DefRef>) -> Option<Ty> {
        let env = self.env([(self.described("M")?, model)].into_iter().collect());
        Some(self.instance(own.or(self.described("Manager"))?, env))
    }

    /// The model that a manager or queryset is attached to, or that its annotation names.
    fn model_of(&mut self, manager: Ty) -> Option<Ty> {
        let Type::Instance(_, env) = self.kind(manager) else { return None };
        self.binding(env, self.described("M")?).or_else(|| {
            let &[(_, model)] = &self.bindings(env)[..] else { return None };
            (self.is_model(model) && self.extends_library_class(manager, MANAGERS)).then_some(model)
        })
    }

    fn user_model(&mut self, from: FileId) -> Option<Ty> {
        let read = || self.sources.settings("AUTH_USER_MODEL").next().map(Rc::from);
        let label = self.memo.frameworks.django.user_model.get_or_insert_with(read).clone()?;
        self.labelled_model(&label, from)
    }

    /// The model that `"app.Model"` or `"Model"` means.
    fn labelled_model(&mut self, label: &str, from: FileId) -> Option<Ty> {
        let (app, name) = label.rsplit_once('.').unwrap_or(("", label));
        let is_in_app = |path: &str| app.is_empty() || path.split('/').any(|part| part == app);
        self.nearest_class(name, from, |path| path.contains("models") && is_in_app(path))
    }

    /// The model that a relation field points at.
    fn related_model(&mut self, field: DefRef) -> Ty {
        let call = field.file.node(self.def(field).value);
        let Some(target) = self.sources.argument(call, 0, "to") else { return Ty::UNKNOWN };
        let model = match self.sources.string(target) {
            Some("self") => Some(self.instance(self.sources.owner(field), Env::EMPTY)),
            Some(label) => self.labelled_model(label, field.file),
            None if self.sources.last_name(target) == "AUTH_USER_MODEL" => self.user_model(field.file),
            None => Some(self.type_at(target)).filter(|&ty| self.is_source_instance(ty)),
        };
        model.unwrap_or(Ty::UNKNOWN)
    }

    /// A relation to many models has the methods of their default manager.
    fn related_manager(&mut self, model: Ty) -> Option<Ty> {
        let default = self.member_type(model, Ident::of("objects"), Language::Python);
        let own = default.and_then(|it| self.class_of(it)).filter(|class| class.file.is_workspace());
        self.manager_of(model, own)
    }

    fn model_field(&mut self, access: FieldAccess) -> Option<Ty> {
        let FieldAccess { field, env, on_instance } = access;
        let call = field.file.node(self.def(field).value);
        let callee = self.sources.callee(call).filter(|_| !self.def(field).body.is_some())?;
        let owner = self.instance(self.sources.owner(field), Env::EMPTY);
        let receiver = self.binding(env, Env::SELF).unwrap_or(owner);
        if self.def(field).flags.has(Flags::ASSIGNED) || !self.is_model(owner) {
            return None;
        }
        let name = self.sources.last_name(callee);
        match Relation::of(name) {
            Some(_) if !on_instance => None,
            Some(Relation::ManyToMany) => {
                let model = self.related_model(field);
                self.related_manager(model)
            }
            Some(_) => Some(self.related_model(field)),
            None if name.ends_with("Field") => {
                // The user's own field may turn stored values into the user's own objects.
                let is_own = self.resolution(callee).defs().any(|def| def.file.is_workspace());
                (on_instance && !is_own).then_some(Ty::FOREIGN)
            }
            None => {
                let own = self.manager_class(callee);
                let is_manager = own.is_some()
                    || name.ends_with("Manager")
                    || self.ident_of(field).text.ends_with("objects");
                if is_manager { self.manager_of(receiver, own) } else { None }
            }
        }
    }

    /// The workspace's class in `Own()`, `Own.as_manager()` or `Manager.from_queryset(Own)()`.
    fn manager_class(&mut self, callee: NodeRef) -> Option<DefRef> {
        let class = match self.sources.qualifier(callee) {
            Some(class) if self.sources.last_name(callee) == "as_manager" => class,
            _ if self.sources.callee_name(callee) == "from_queryset" => {
                self.sources.argument(callee, 0, "queryset_class")?
            }
            _ => callee,
        };
        let instance = self.type_at(class);
        self.class_of(instance)
            .filter(|class| class.file.is_workspace() && self.extends_library_class(instance, MANAGERS))
    }

    fn manager_member(&mut self, ty: Ty, wanted: MemberQuery, found: &Resolution) -> Option<Resolution> {
        let manager = self.described("Manager")?;
        self.sources.bound(DJANGO, self.def(manager).body, wanted.name.name).next()?;
        let model = match self.model_of(ty) {
            Some(model) => model,
            // Inside its own methods, a queryset is attached to no model yet.
            None if self.class_of(ty)?.file.is_workspace() && self.extends_library_class(ty, MANAGERS) => {
                Ty::UNKNOWN
            }
            None => return None,
        };
        let env = self.env([(self.described("M")?, model)].into_iter().collect());
        let described = self.member_in(manager, self.def(manager).body, env, wanted);
        let ty = self.type_of_resolution(&described);
        Some(self.derived(found, ty, false))
    }

    /// The default manager, and the accessors that other models' relations add.
    fn model_member(&mut self, ty: Ty, wanted: MemberQuery, found: &Resolution) -> Option<Resolution> {
        let accessors = self.reverse_accessors();
        let fields = accessors.get(&wanted.name.name);
        // A library's base model may bring more managers, such as `all_objects`. Those are read from the class.
        let is_manager = matches!(wanted.name.text, "objects" | "_default_manager" | "_base_manager")
            || fields.is_none() && !wanted.on_instance && wanted.name.text.ends_with("_objects");
        if !is_manager && fields.is_none() || !self.is_model(ty) {
            return None;
        }
        let generated = match fields {
            Some(fields) if !is_manager => {
                fields.iter().find_map(|&field| self.reverse_accessor(ty, field))?
            }
            _ => self.manager_of(wanted.receiver, None)?,
        };
        Some(self.derived(found, generated, false))
    }

    fn reverse_accessor(&mut self, model: Ty, field: DefRef) -> Option<Ty> {
        let target = self.related_model(field);
        self.as_instance_of(model, self.class_of(target)?)?;
        let source = self.instance(self.sources.owner(field), Env::EMPTY);
        match Relation::of(self.sources.callee_name(field.file.node(self.def(field).value)))? {
            Relation::OneToOne => Some(source),
            _ => self.related_manager(source),
        }
    }

    fn reverse_accessors(&mut self) -> Rc<Accessors> {
        if let Some(known) = &self.memo.frameworks.django.accessors {
            return known.clone();
        }
        let sources = self.sources;
        let mut accessors = Accessors::default();
        let may_relate = |&file: &FileId| {
            sources.path(file).contains("models")
                && RELATION_FIELDS.iter().any(|(name, _)| sources.text(file).as_str().contains(name))
        };
        let files = sources.ids_in(Language::Python).filter(may_relate).collect();
        for file in sources.parsed(files) {
            let facts = sources.facts(file);
            for id in facts.def_ids().filter(|&id| facts[id].kind == Kind::Field) {
                let call = file.node(facts[id].value);
                let Some(relation) = Relation::of(sources.callee_name(call)) else { continue };
                let model = facts.text(facts[facts.owner(id)].name).to_lowercase();
                let name = match sources.keyed(call, "related_name") {
                    Some(name) => sources.string(name).unwrap_or_default().to_owned(),
                    None if relation == Relation::OneToOne => model,
                    None => format!("{model}_set"),
                };
                accessors.entry(Name::new(&name)).or_default().push(file.def(id));
            }
        }
        self.memo.frameworks.django.accessors.insert(Rc::new(accessors)).clone()
    }

    fn django_value(&mut self, node: NodeRef) -> Option<Ty> {
        let sources = self.sources;
        if let Some(object) = sources.qualifier(node) {
            let is_request_user = sources.last_name(node) == "user" && sources.last_name(object) == "request";
            let is_own = is_request_user && self.resolution(node).defs().any(|def| def.file.is_workspace());
            return if is_request_user && !is_own { self.user_model(node.file) } else { None };
        }
        match sources.callee_name(node) {
            "get_user_model" => {
                Some(self.user_model(node.file).map_or(Ty::UNKNOWN, |model| self.static_of(model)))
            }
            "get_model" if sources.last_name(sources.qualifier(sources.callee(node)?)?) == "apps" => {
                Some(Ty::UNKNOWN)
            }
            "get_object_or_404" => self.queried_model(sources.argument(node, 0, "klass")?),
            "get_list_or_404" => {
                let model = self.queried_model(sources.argument(node, 0, "klass")?)?;
                Some(self.standard(Language::Python, Ident::of("list"), &[model]))
            }
            _ => None,
        }
    }

    /// The model of a class, a manager or a queryset.
    fn queried_model(&mut self, node: NodeRef) -> Option<Ty> {
        let value = self.value(node);
        let model = self.map_options(value, |this, option| match this.kind(option) {
            Type::Static(model) => model,
            _ => this.model_of(option).unwrap_or(Ty::UNKNOWN),
        });
        Some(model).filter(|&model| model != Ty::UNKNOWN)
    }

    /// The `title` of `Book.objects.filter(title=…)`.
    fn lookup_keyword(&mut self, key: NodeRef) -> Option<Resolution> {
        let sources = self.sources;
        let call = sources.parent(key);
        let queried = match sources.callee_name(call) {
            "get_object_or_404" | "get_list_or_404" => sources.argument(call, 0, "klass")?,
            name if LOOKUPS.contains(&name) => sources.qualifier(sources.callee(call)?)?,
            _ => return None,
        };
        let model = self.queried_model(queried).filter(|&model| self.is_model(model))?;
        let mut fields =
            self.member(model, Ident::new(sources.last_name(key)), Namespaces::ALL, Language::Python);
        // An annotation of the queryset may have the name of a property.
        let is_field = |def: DefRef| {
            matches!(sources.expr(def.file.node(sources.def(def).value)), Expr::Call { .. })
                && !sources.def(def).body.is_some()
        };
        fields.keep_defs(is_field);
        Some(fields)
    }
}
