//! Go.

mod methods;
mod modules;
mod values;

use std::rc::Rc;

use patchbay_facts::Language;
use rustc_hash::FxHashMap;

use crate::resolve::Resolver;
use crate::resolve::context::type_of_default;
use crate::resolve::operators::ENTRY;
use crate::resolve::rules::{
    CallRules, Linearization, MemberRules, ModuleRules, NameRules, OperatorRules, Overloads, Rules, TypeRules,
};
use crate::sources::DefRef;

const LANGUAGE: Language = Language::Go;

pub(super) static RULES: Rules = Rules {
    prepare: None,
    names: NameRules {
        in_scope: |_, _, _, declared| declared,
        sees_member: |_, _, _| false,
        signature_sees_parameters: true,
        modules_see_outer_names: true,
        global: |resolver, used, module| {
            resolver.go_global(used.node.file, used.name).or_else(|| resolver.through_stars(used, module))
        },
        undeclared: |resolver, used| resolver.library_global(used, false),
        member_access: |resolver, node| resolver.accessed_member(node),
        key: |resolver, key| resolver.go_key(key),
    },
    modules: ModuleRules {
        import: |resolver, node, specifier| {
            resolver.import_by_folder(node.file, specifier, Resolver::go_import)
        },
        export: |resolver, (file, scope), name, namespaces, _| {
            resolver.declared_in(file, scope, name, namespaces)
        },
        subpackage: None,
        star_import: |resolver, source, name, namespaces, visited| {
            resolver.star_member(source, name, namespaces, LANGUAGE, visited, |_| true)
        },
        star_exports_are_alternatives: false,
        declares_its_exports: None,
        library_member: |resolver, library, wanted| resolver.library_member(library, wanted),
    },
    types: TypeRules {
        has_unions: false,
        string_class: "string",
        has_literal_types: false,
        branches_share_one_type: true,
        has_placeholders: false,
        variants_are_types: false,
        merged_declarations_share_a_type: true,
        type_parameters_are_lexical: false,
        receiver: |resolver, owner| resolver.go_receiver(owner),
        implicit_type_parameters: None,
        unannotated_variable: |resolver, def| resolver.initial_type(def),
        unannotated_parameter: |_, _, default| type_of_default(default),
        field_value: None,
        after_assignment: |resolver, variable, value| resolver.assigned_type(variable, value),
        assignments_declare: false,
        keyed_type: |resolver, record| resolver.record_type(record),
        assignability: |resolver, it| resolver.nominal_assignability(it.actual, it.wanted, LANGUAGE),
        conversion: |resolver, actual, class, _| resolver.unseen_subclass_assignability(actual, class),
        is_erased: |_, _| false,
        infers_from_members: false,
    },
    members: MemberRules {
        linearization: Linearization::ShallowestFirst,
        super_means_all_bases: false,
        merged_scopes: None,
        declarations: None,
        extension_blocks: Some(|resolver, ty| resolver.go_method_blocks(ty)),
        blocks_repeat_members: false,
        is_reached: |_, _, _| true,
        inherited: |resolver, ty, wanted| resolver.nearest_member(ty, wanted),
        intersections_merge_members: false,
        has_unit_values: false,
        dereference: None,
        blanket: None,
        of_function: None,
        undeclared: |resolver, ty, _| resolver.go_undeclared_member(ty),
        overridden: |resolver, member| resolver.overridden_in_ancestors(member, |_, _, _| true),
        implements_by_shape: Some(|resolver, method, required| resolver.satisfies(method, required)),
        may_override_library: |resolver, member| resolver.has_library_ancestor(member),
    },
    calls: CallRules {
        overloads: Overloads::BestFit,
        choose_overload: None,
        same_parameter_type: |resolver, a, b| resolver.same_erasure(a, b),
        expand: None,
        checks_excess_keys: false,
        call_operator: |resolver, ty| resolver.underlying_function(ty),
        inherits_constructors: false,
        methods_are_bound: true,
        array_fills_rest_parameter: false,
        call_fills_all_parameters: true,
        calls_convert: true,
        type_variables_are_free: false,
        infers_from_expected_type: true,
        bound_is_default: true,
        library_result: |resolver, call, callable| resolver.go_library_result(call, callable),
        refine_result: None,
        future_class: "Awaitable",
        annotations_name_future: false,
    },
    operators: OperatorRules {
        tuple_class: None,
        item: |resolver, ty| resolver.iterator_item(ty, LANGUAGE),
        entry: |resolver, ty| resolver.member_type(ty, ENTRY, LANGUAGE),
        element: |resolver, ty, _| resolver.any_element(ty, LANGUAGE),
        awaited: |_, _| None,
        subscript: |resolver, node| {
            resolver.subscripted_generic(node).unwrap_or_else(|| resolver.entry_or_slice(node, None))
        },
    },
};

#[derive(Default)]
pub(super) struct Cache {
    modules: Option<Rc<modules::Modules>>,
    /// The blocks that hold each type's methods.
    blocks: FxHashMap<DefRef, Rc<[DefRef]>>,
}
