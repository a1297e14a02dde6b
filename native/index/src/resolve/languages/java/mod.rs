//! Java.

mod conversions;
mod members;
mod modules;

use std::rc::Rc;

use patchbay_facts::{Flags, Language};

use crate::resolve::context::type_of_default;
use crate::resolve::operators::ENTRY;
use crate::resolve::rules::{
    CallRules, Linearization, MemberRules, ModuleRules, NameRules, OperatorRules, Overloads, Rules, TypeRules,
};

const LANGUAGE: Language = Language::Java;

pub(super) static RULES: Rules = Rules {
    prepare: None,
    names: NameRules {
        in_scope: |resolver, used, scope, declared| resolver.java_in_scope(used, scope, declared),
        sees_member: |_, _, _| false,
        signature_sees_parameters: true,
        modules_see_outer_names: true,
        global: |resolver, used, module| {
            resolver
                .java_global(used.node.file, used.name, used.namespaces)
                .or_else(|| resolver.through_stars(used, module))
        },
        undeclared: |resolver, used| resolver.library_global(used, true),
        member_access: |resolver, node| resolver.accessed_member(node),
        key: |resolver, key| resolver.case_label(key),
    },
    modules: ModuleRules {
        import: |resolver, _, specifier| resolver.java_package(specifier),
        export: |resolver, (file, scope), name, namespaces, _| {
            resolver
                .declared_in(file, scope, name, namespaces)
                .or_else(|| resolver.kotlin_variable_from_java(file, name))
        },
        subpackage: Some(|resolver, package, name, namespaces| {
            resolver.java_outside_member(package, name, namespaces)
        }),
        star_import: |resolver, source, name, namespaces, visited| {
            resolver.star_member(source, name, namespaces, LANGUAGE, visited, is_imported_by_star)
        },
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
        merged_declarations_share_a_type: false,
        type_parameters_are_lexical: false,
        receiver: |resolver, owner| resolver.own_instance(owner),
        implicit_type_parameters: None,
        unannotated_variable: |resolver, def| resolver.initial_type(def),
        unannotated_parameter: |_, _, default| type_of_default(default),
        field_value: None,
        after_assignment: |resolver, variable, value| resolver.assigned_type(variable, value),
        assignments_declare: false,
        keyed_type: |resolver, record| resolver.record_type(record),
        assignability: |resolver, it| resolver.java_assignability(it.actual, it.wanted),
        conversion: |resolver, actual, class, _| resolver.java_conversion(actual, class),
        is_erased: |resolver, class| !resolver.is_standard_class(class, "Array"),
        infers_from_members: false,
    },
    members: MemberRules {
        linearization: Linearization::C3,
        super_means_all_bases: false,
        merged_scopes: None,
        declarations: None,
        extension_blocks: None,
        blocks_repeat_members: false,
        is_reached: |_, _, _| true,
        inherited: |resolver, ty, wanted| resolver.java_member(ty, wanted),
        intersections_merge_members: false,
        has_unit_values: false,
        dereference: None,
        blanket: None,
        of_function: None,
        undeclared: |resolver, ty, _| resolver.unseen_member(ty),
        overridden: |resolver, member| resolver.java_overridden(member),
        implements_by_shape: None,
        may_override_library: |resolver, member| resolver.has_library_ancestor(member),
    },
    calls: CallRules {
        overloads: Overloads::MostSpecific,
        choose_overload: Some(|resolver, node, candidates| resolver.java_overload(node, candidates)),
        same_parameter_type: |resolver, a, b| resolver.same_erasure(a, b),
        expand: None,
        checks_excess_keys: false,
        call_operator: |resolver, ty| resolver.functional_method(ty),
        inherits_constructors: false,
        methods_are_bound: false,
        array_fills_rest_parameter: true,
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
        item: |resolver, ty| resolver.iterator_item(ty, LANGUAGE),
        entry: |resolver, ty| resolver.member_type(ty, ENTRY, LANGUAGE),
        element: |resolver, ty, _| resolver.any_element(ty, LANGUAGE),
        awaited: |_, _| None,
        subscript: |resolver, node| resolver.entry_or_slice(node, None),
    },
};

#[derive(Default)]
pub(super) struct Cache {
    packages: Option<Rc<modules::Packages>>,
}

fn is_imported_by_star(member: &patchbay_facts::Def) -> bool {
    member.flags.has(Flags::STATIC) || member.kind.has_members()
}
