//! C#.

mod conversions;
mod members;
mod names;

use patchbay_facts::Language;

pub(super) use self::names::Cache;
use crate::resolve::Resolution;
use crate::resolve::context::type_of_default;
use crate::resolve::operators::AWAITED;
use crate::resolve::rules::{
    CallRules, Linearization, MemberRules, ModuleRules, NameRules, OperatorRules, Overloads, Rules, TypeRules,
};

const LANGUAGE: Language = Language::CSharp;

pub(super) static RULES: Rules = Rules {
    prepare: None,
    names: NameRules {
        in_scope: |resolver, used, scope, declared| resolver.csharp_in_scope(used, scope, declared),
        sees_member: |_, _, _| false,
        signature_sees_parameters: true,
        modules_see_outer_names: true,
        global: |_, _, _| Resolution::default(),
        undeclared: |resolver, used| resolver.library_global(used, true),
        member_access: |resolver, node| resolver.csharp_member_access(node),
        key: |resolver, key| resolver.keyed_field(key),
    },
    modules: ModuleRules {
        import: |resolver, _, path| resolver.csharp_namespace(path),
        export: |resolver, (file, scope), name, namespaces, _| {
            resolver.declared_in(file, scope, name, namespaces)
        },
        subpackage: None,
        star_import: |_, _, _, _, _| Resolution::default(),
        star_exports_are_alternatives: false,
        declares_its_exports: None,
        library_member: |resolver, library, wanted| resolver.csharp_library_member(library, wanted),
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
        receiver: |resolver, owner| {
            let class = resolver.definition(owner);
            resolver.own_instance(class)
        },
        implicit_type_parameters: None,
        unannotated_variable: |resolver, def| resolver.initial_type(def),
        unannotated_parameter: |_, _, default| type_of_default(default),
        field_value: None,
        after_assignment: |resolver, variable, value| resolver.assigned_type(variable, value),
        assignments_declare: false,
        keyed_type: |resolver, record| resolver.record_type(record),
        assignability: |resolver, it| resolver.csharp_assignability(it.actual, it.wanted),
        conversion: |resolver, actual, class, _| resolver.csharp_conversion(actual, class),
        is_erased: |_, _| false,
        infers_from_members: false,
    },
    members: MemberRules {
        linearization: Linearization::C3,
        super_means_all_bases: false,
        merged_scopes: Some(|resolver, def| resolver.other_bodies(def)),
        declarations: Some(|resolver, def| resolver.partial_declarations(def)),
        extension_blocks: None,
        blocks_repeat_members: false,
        is_reached: |resolver, member, _| !resolver.is_explicit_implementation(member),
        inherited: |resolver, ty, wanted| resolver.csharp_member(ty, wanted),
        intersections_merge_members: false,
        has_unit_values: false,
        dereference: None,
        blanket: None,
        of_function: Some(|resolver, function, wanted| resolver.delegate_member(function, wanted)),
        undeclared: |resolver, ty, _| resolver.unseen_member(ty),
        overridden: |resolver, member| resolver.csharp_overridden(member),
        implements_by_shape: None,
        may_override_library: |resolver, member| resolver.has_library_ancestor(member),
    },
    calls: CallRules {
        overloads: Overloads::MostSpecific,
        choose_overload: Some(|resolver, node, candidates| resolver.csharp_overload(node, candidates)),
        same_parameter_type: |resolver, a, b| resolver.same_reified_type(a, b),
        expand: None,
        checks_excess_keys: false,
        call_operator: |_, _| None,
        inherits_constructors: false,
        methods_are_bound: false,
        array_fills_rest_parameter: true,
        call_fills_all_parameters: false,
        calls_convert: false,
        type_variables_are_free: false,
        infers_from_expected_type: false,
        bound_is_default: true,
        library_result: |resolver, call, callable| resolver.library_result(call, callable),
        refine_result: None,
        future_class: "Task",
        annotations_name_future: true,
    },
    operators: OperatorRules {
        tuple_class: None,
        item: |resolver, ty| resolver.csharp_item(ty),
        entry: |resolver, ty| resolver.csharp_entry(ty),
        element: |resolver, ty, index| resolver.csharp_element(ty, index),
        awaited: |resolver, ty| resolver.member_type(ty, AWAITED, LANGUAGE),
        subscript: |resolver, node| resolver.csharp_subscript(node),
    },
};
