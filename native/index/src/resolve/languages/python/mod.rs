//! Python.

mod attributes;
mod installed;
mod modules;
mod values;

use std::rc::Rc;

use patchbay_facts::Language;

use crate::resolve::operators::AWAITED;
use crate::resolve::rules::{
    CallRules, Linearization, MemberRules, ModuleRules, NameRules, OperatorRules, Overloads, Rules, TypeRules,
};
use crate::resolve::{Ident, Resolver};

const LANGUAGE: Language = Language::Python;

pub(super) static RULES: Rules = Rules {
    prepare: None,
    names: NameRules {
        in_scope: |_, _, _, declared| declared,
        sees_member: |resolver, used, member| resolver.is_visible_in_class_body(used, member),
        signature_sees_parameters: false,
        modules_see_outer_names: true,
        global: |resolver, used, module| resolver.through_stars(used, module),
        undeclared: |resolver, used| resolver.library_global(used, false),
        member_access: |resolver, node| resolver.accessed_member(node),
        key: |resolver, key| resolver.keyword_resolution(key),
    },
    modules: ModuleRules {
        import: |resolver, node, specifier| {
            resolver.import_by_folder(node.file, specifier, Resolver::python_import)
        },
        export: |resolver, module, name, namespaces, visited| {
            resolver.python_export(module, name, namespaces, visited)
        },
        subpackage: Some(|resolver, folder, name, _| {
            resolver.python_submodule(folder, name.text).into_iter().collect()
        }),
        star_import: |resolver, source, name, namespaces, visited| {
            resolver.python_star_import(source, name, namespaces, visited)
        },
        star_exports_are_alternatives: false,
        declares_its_exports: Some(|resolver, file| {
            crate::paths::stem(resolver.sources.path(file)) != "__init__"
        }),
        library_member: |resolver, library, wanted| resolver.library_member(library, wanted),
    },
    types: TypeRules {
        has_unions: true,
        string_class: "str",
        has_literal_types: false,
        branches_share_one_type: false,
        has_placeholders: false,
        variants_are_types: false,
        merged_declarations_share_a_type: true,
        type_parameters_are_lexical: false,
        receiver: |resolver, owner| resolver.polymorphic_this(owner),
        implicit_type_parameters: Some(|resolver, class| resolver.type_variables_of_bases(class)),
        unannotated_variable: |resolver, def| resolver.python_variable_type(def),
        unannotated_parameter: |resolver, parameter, default| {
            resolver.python_parameter_type(parameter, default)
        },
        field_value: Some(|resolver, access, ty| resolver.python_attribute(access, ty)),
        after_assignment: |resolver, variable, value| resolver.python_assigned_type(variable, value),
        assignments_declare: true,
        keyed_type: |resolver, record| resolver.record_type(record),
        assignability: |resolver, it| resolver.nominal_assignability(it.actual, it.wanted, LANGUAGE),
        conversion: |resolver, actual, class, _| resolver.python_conversion(actual, class),
        is_erased: |_, _| false,
        infers_from_members: false,
    },
    members: MemberRules {
        linearization: Linearization::C3,
        super_means_all_bases: true,
        merged_scopes: None,
        declarations: None,
        extension_blocks: None,
        blocks_repeat_members: false,
        is_reached: |_, _, _| true,
        inherited: |resolver, ty, wanted| resolver.nearest_member(ty, wanted),
        intersections_merge_members: false,
        has_unit_values: false,
        dereference: None,
        blanket: None,
        of_function: None,
        undeclared: |resolver, ty, wanted| resolver.python_undeclared_member(ty, wanted),
        overridden: |resolver, member| resolver.python_overridden(member),
        implements_by_shape: None,
        may_override_library: |resolver, member| resolver.has_library_ancestor(member),
    },
    calls: CallRules {
        overloads: Overloads::FirstSignature,
        choose_overload: None,
        same_parameter_type: |resolver, a, b| resolver.same_erasure(a, b),
        expand: None,
        checks_excess_keys: false,
        call_operator: |resolver, ty| resolver.member_type(ty, Ident::of("__call__"), LANGUAGE),
        inherits_constructors: true,
        methods_are_bound: false,
        array_fills_rest_parameter: false,
        call_fills_all_parameters: false,
        calls_convert: false,
        type_variables_are_free: true,
        infers_from_expected_type: false,
        bound_is_default: true,
        library_result: |resolver, call, callable| resolver.python_library_result(call, callable),
        refine_result: None,
        future_class: "Awaitable",
        annotations_name_future: false,
    },
    operators: OperatorRules {
        tuple_class: Some("tuple"),
        item: |resolver, ty| resolver.python_item(ty),
        entry: |resolver, ty| resolver.method_result(ty, Ident::of("__getitem__"), LANGUAGE),
        element: |resolver, ty, index| resolver.python_element(ty, index),
        awaited: |resolver, ty| resolver.member_type(ty, AWAITED, LANGUAGE),
        subscript: |resolver, node| resolver.python_subscript(node),
    },
};

#[derive(Default)]
pub(super) struct Cache {
    /// The folders from which absolute imports start.
    roots: Option<Rc<[String]>>,
    /// The `site-packages` folder that serves each folder's files.
    environments: rustc_hash::FxHashMap<String, Option<Rc<str>>>,
}
