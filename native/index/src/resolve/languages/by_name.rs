//! Languages without type inference, where a name means whatever is declared under it.

use std::rc::Rc;

use patchbay_facts::{Flags, Kind, Language, ScopeKind};
use rustc_hash::FxHashMap;

use crate::resolve::assignability::Assignability;
use crate::resolve::context::type_of_default;
use crate::resolve::names::NameUse;
use crate::resolve::rules::{
    CallRules, Linearization, MemberRules, ModuleRules, NameRules, OperatorRules, Overloads, Rules, TypeRules,
};
use crate::resolve::types::Env;
use crate::resolve::{Ident, Resolution, Resolver, Target, Ty};
use crate::sources::{DefRef, NodeRef};

pub(super) static RULES: Rules = Rules {
    prepare: None,
    names: NameRules {
        in_scope: |resolver, used, scope, declared| {
            declared.or_else(|| resolver.implicit_member(used, scope))
        },
        sees_member: |resolver, _, member| !resolver.def(member).flags.has(Flags::CONSTRUCTOR),
        signature_sees_parameters: true,
        modules_see_outer_names: true,
        global: |resolver, used, _| resolver.global_or_member_by_name(used),
        undeclared: |resolver, used| resolver.library_global(used, false),
        member_access: |resolver, node| resolver.member_access_by_name(node),
        key: |_, _| Resolution::default(),
    },
    modules: ModuleRules {
        import: |_, _, _| Target::Unknown,
        export: |resolver, (file, scope), name, namespaces, _| {
            resolver.declared_in(file, scope, name, namespaces)
        },
        subpackage: None,
        star_import: |_, _, _, _, _| Resolution::default(),
        star_exports_are_alternatives: false,
        declares_its_exports: None,
        library_member: |resolver, library, wanted| resolver.library_member(library, wanted),
    },
    types: TypeRules {
        has_unions: false,
        string_class: "String",
        has_literal_types: false,
        branches_share_one_type: false,
        has_placeholders: false,
        variants_are_types: false,
        merged_declarations_share_a_type: true,
        type_parameters_are_lexical: false,
        receiver: |resolver, owner| resolver.receiver_by_name(owner),
        implicit_type_parameters: None,
        unannotated_variable: |resolver, def| resolver.initial_type(def),
        unannotated_parameter: |_, _, default| type_of_default(default),
        field_value: None,
        after_assignment: |resolver, variable, value| resolver.assigned_type(variable, value),
        assignments_declare: false,
        keyed_type: |resolver, record| resolver.record_type(record),
        assignability: |_, _| Assignability::Maybe,
        conversion: |_, _, _, _| Assignability::Maybe,
        is_erased: |_, _| false,
        infers_from_members: false,
    },
    members: MemberRules {
        linearization: Linearization::C3,
        super_means_all_bases: false,
        merged_scopes: None,
        declarations: None,
        extension_blocks: Some(|resolver, ty| resolver.blocks_by_name(ty)),
        blocks_repeat_members: true,
        is_reached: |resolver, member, _| !resolver.def(member).flags.has(Flags::CONSTRUCTOR),
        inherited: |resolver, ty, wanted| resolver.nearest_member(ty, wanted),
        intersections_merge_members: false,
        has_unit_values: false,
        dereference: None,
        blanket: None,
        of_function: None,
        undeclared: |resolver, ty, _| resolver.unseen_member(ty),
        overridden: |resolver, member| resolver.overridden_in_ancestors(member, |_, _, _| true),
        implements_by_shape: None,
        may_override_library: |resolver, member| resolver.has_library_ancestor(member),
    },
    calls: CallRules {
        overloads: Overloads::BestFit,
        choose_overload: None,
        same_parameter_type: |resolver, a, b| resolver.same_erasure(a, b),
        expand: None,
        checks_excess_keys: false,
        call_operator: |_, _| None,
        inherits_constructors: false,
        methods_are_bound: false,
        array_fills_rest_parameter: false,
        call_fills_all_parameters: false,
        calls_convert: false,
        type_variables_are_free: false,
        infers_from_expected_type: true,
        bound_is_default: true,
        library_result: |resolver, call, callable| resolver.library_result(call, callable),
        refine_result: None,
        future_class: "Awaitable",
        annotations_name_future: false,
    },
    operators: OperatorRules {
        tuple_class: None,
        item: |_, _| None,
        entry: |_, _| None,
        element: |_, _, _| None,
        awaited: |_, _| None,
        subscript: |resolver, node| resolver.entry_or_slice(node, None),
    },
};

#[derive(Default)]
pub(super) struct Cache {
    /// The definitions outside each class that add to it, such as Swift's extensions.
    blocks: FxHashMap<DefRef, Rc<[DefRef]>>,
}

impl Resolver<'_> {
    fn declared_by_name(&self, language: Language, name: Ident, as_member: bool) -> Vec<DefRef> {
        let fits = |&def: &DefRef| {
            let facts = self.facts(def.file);
            let it = self.def(def);
            let is_member = facts[it.scope].kind == ScopeKind::Members;
            // Nested types, and the cases of an enum, may be imported without their owner.
            let stands_alone =
                !is_member || it.kind.has_members() || facts[facts.owner(def.id)].kind == Kind::Enum;
            let is_shared = !it.flags.has(Flags::CONSTRUCTOR) && (is_member || !it.flags.has(Flags::PRIVATE));
            facts.is_symbol(def.id) && is_shared && if as_member { is_member } else { stands_alone }
        };
        self.sources.named(language, name.text).filter(fits).collect()
    }

    /// Declarations with one qualified name are one thing: overloads, or a class and its companion.
    fn by_name(&self, defs: Vec<DefRef>) -> Resolution {
        // Which of two files is meant depends on imports, which are not followed.
        let place = |def: DefRef| (def.file, self.ident_of(self.sources.owner(def)).name);
        let undecided = defs.windows(2).any(|pair| place(pair[0]) != place(pair[1]));
        Resolution { targets: defs.into_iter().map(Target::plain).collect(), undecided }
    }

    fn global_by_name(&mut self, language: Language, name: Ident) -> Resolution {
        self.by_name(self.declared_by_name(language, name, false))
    }

    /// The receiver's type is unknown, and may be a library's, so a member is never certain.
    fn member_by_name(&mut self, language: Language, name: Ident) -> Resolution {
        let members = self.declared_by_name(language, name, true);
        if members.is_empty() {
            Resolution { undecided: true, ..self.global_by_name(language, name) }
        } else {
            Resolution { undecided: true, ..self.by_name(members) }
        }
    }

    fn global_or_member_by_name(&mut self, used: NameUse) -> Resolution {
        let language = self.language(used.node.file);
        self.global_by_name(language, used.name).or_else(|| self.member_by_name(language, used.name))
    }

    fn member_access_by_name(&mut self, node: NodeRef) -> Resolution {
        let found = self.accessed_member(node);
        match self.expr(node).spelling() {
            Some((name, _)) if !found.has_defs() => {
                self.member_by_name(self.language(node.file), self.ident(node.file, name))
            }
            _ => found,
        }
    }

    fn receiver_by_name(&mut self, owner: DefRef) -> Ty {
        if self.def(owner).kind != Kind::Impl {
            return self.polymorphic_this(owner);
        }
        let namesakes = self.global_by_name(self.language(owner.file), self.ident_of(owner));
        let class = namesakes.defs().find(|&def| self.def(def).kind.has_members());
        self.instance(class.unwrap_or(owner), Env::EMPTY)
    }

    fn blocks_by_name(&mut self, ty: Ty) -> Rc<[DefRef]> {
        let Some(class) = self.class_of(ty) else { return Rc::default() };
        let sources = self.sources;
        let name = self.ident_of(class).text;
        let find = || {
            sources
                .named(sources.language(class.file), name)
                .filter(|&def| sources.def(def).kind == Kind::Impl)
                .collect()
        };
        self.memo.languages.by_name.blocks.entry(class).or_insert_with(find).clone()
    }
}
