//! Rust.

mod impls;
mod modules;
mod names;
mod values;

use std::rc::Rc;

use patchbay_facts::{Kind, Language, Namespaces};

use crate::resolve::context::type_of_default;
use crate::resolve::modules::module_target;
use crate::resolve::operators::AWAITED;
use crate::resolve::rules::{
    CallRules, Linearization, MemberRules, ModuleRules, NameRules, OperatorRules, Overloads, Rules, TypeRules,
};
use crate::resolve::{Ident, Target};

const LANGUAGE: Language = Language::Rust;

pub(super) static RULES: Rules = Rules {
    prepare: Some(|resolver| resolver.index_rust_impls()),
    names: NameRules {
        in_scope: |resolver, used, scope, declared| resolver.rust_in_scope(used, scope, declared),
        sees_member: |_, _, _| false,
        signature_sees_parameters: true,
        modules_see_outer_names: false,
        global: |resolver, used, _| resolver.rust_global(used.node.file, used.name, used.namespaces),
        undeclared: |resolver, used| resolver.rust_undeclared_name(used),
        member_access: |resolver, node| resolver.rust_member_access(node),
        key: |resolver, key| {
            resolver.entry_key(key, Namespaces::FIELD).map(|(field, _)| field).unwrap_or_default()
        },
    },
    modules: ModuleRules {
        import: |resolver, node, _| resolver.rust_module_file(node).map_or(Target::Unknown, module_target),
        export: |resolver, module, name, namespaces, visited| {
            resolver.rust_export(module, name, namespaces, visited)
        },
        subpackage: None,
        star_import: |resolver, source, name, namespaces, visited| {
            resolver.star_member(source, name, namespaces, LANGUAGE, visited, |it| it.kind == Kind::Variant)
        },
        star_exports_are_alternatives: true,
        declares_its_exports: None,
        library_member: |resolver, library, wanted| resolver.rust_library_member(library, wanted),
    },
    types: TypeRules {
        has_unions: false,
        string_class: "str",
        has_literal_types: false,
        branches_share_one_type: true,
        has_placeholders: true,
        variants_are_types: false,
        merged_declarations_share_a_type: true,
        type_parameters_are_lexical: false,
        receiver: |resolver, owner| resolver.rust_receiver(owner),
        implicit_type_parameters: None,
        unannotated_variable: |resolver, def| resolver.initial_type(def),
        unannotated_parameter: |_, _, default| type_of_default(default),
        field_value: None,
        after_assignment: |resolver, variable, value| resolver.assigned_type(variable, value),
        assignments_declare: false,
        keyed_type: |resolver, record| resolver.record_type(record),
        assignability: |resolver, it| resolver.rust_assignability(it.actual, it.wanted),
        conversion: |resolver, actual, class, _| resolver.rust_conversion(actual, class),
        is_erased: |_, _| false,
        infers_from_members: false,
    },
    members: MemberRules {
        linearization: Linearization::C3,
        super_means_all_bases: false,
        merged_scopes: None,
        declarations: None,
        extension_blocks: Some(|resolver, ty| resolver.rust_impls_of(ty)),
        blocks_repeat_members: false,
        is_reached: |_, _, _| true,
        inherited: |resolver, ty, wanted| resolver.nearest_member(ty, wanted),
        intersections_merge_members: false,
        has_unit_values: true,
        dereference: Some(|resolver, ty| resolver.deref_target(ty)),
        blanket: Some(|resolver, wanted| resolver.blanket_member(wanted)),
        of_function: Some(|resolver, _, wanted| resolver.universal_member(wanted)),
        undeclared: |resolver, ty, wanted| resolver.rust_undeclared_member(ty, wanted),
        overridden: |resolver, member| resolver.implemented_members(member),
        implements_by_shape: None,
        may_override_library: |resolver, member| resolver.is_in_trait_impl(member),
    },
    calls: CallRules {
        overloads: Overloads::BestFit,
        choose_overload: Some(|resolver, node, candidates| resolver.rust_overload(node, candidates)),
        same_parameter_type: |resolver, a, b| resolver.same_erasure(a, b),
        expand: None,
        checks_excess_keys: false,
        call_operator: |resolver, ty| resolver.associated(ty, "Target"),
        inherits_constructors: false,
        methods_are_bound: false,
        array_fills_rest_parameter: false,
        call_fills_all_parameters: false,
        calls_convert: false,
        type_variables_are_free: false,
        infers_from_expected_type: true,
        bound_is_default: false,
        library_result: |resolver, call, callable| resolver.library_result(call, callable),
        refine_result: Some(|resolver, signature, result| resolver.collected(signature, result)),
        future_class: "Awaitable",
        annotations_name_future: false,
    },
    operators: OperatorRules {
        tuple_class: None,
        item: |resolver, ty| resolver.associated(ty, "Item"),
        entry: |resolver, ty| resolver.method_result(ty, Ident::of("index"), LANGUAGE),
        element: |resolver, ty, index| resolver.member_type(ty, Ident::new(&index.to_string()), LANGUAGE),
        awaited: |resolver, ty| {
            resolver.member_type(ty, AWAITED, LANGUAGE).or_else(|| resolver.associated(ty, "Output"))
        },
        subscript: |resolver, node| resolver.entry_or_slice(node, Some("Range")),
    },
};

#[derive(Default)]
pub(super) struct Cache {
    crates: Option<Rc<modules::Crates>>,
    impls: Option<impls::Impls>,
}
