//! C and C++.

mod conversions;
mod declarations;
mod includes;
mod macros;
mod members;
mod names;
mod pasting;

use patchbay_facts::{Flags, Language};

pub(super) use self::includes::Cache;
use crate::resolve::rules::{
    CallRules, Linearization, MemberRules, ModuleRules, NameRules, OperatorRules, Overloads, Rules, TypeRules,
};
use crate::resolve::{Ident, Resolution, Type};

const LANGUAGE: Language = Language::C;

pub(super) static RULES: Rules = Rules {
    prepare: None,
    names: NameRules {
        in_scope: |resolver, used, scope, declared| resolver.c_in_scope(used, scope, declared),
        sees_member: |_, _, _| false,
        signature_sees_parameters: true,
        modules_see_outer_names: true,
        global: |resolver, used, _| resolver.c_global(used),
        undeclared: |resolver, used| resolver.c_undeclared_name(used),
        member_access: |resolver, node| resolver.c_member_access(node),
        key: |resolver, key| resolver.keyed_field(key),
    },
    modules: ModuleRules {
        import: |resolver, node, specifier| resolver.c_import(node.file, specifier),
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
        string_class: "string",
        has_literal_types: false,
        branches_share_one_type: false,
        has_placeholders: false,
        variants_are_types: false,
        merged_declarations_share_a_type: false,
        type_parameters_are_lexical: false,
        receiver: |resolver, owner| resolver.c_receiver(owner),
        implicit_type_parameters: None,
        unannotated_variable: |resolver, def| resolver.initial_type(def),
        unannotated_parameter: |resolver, parameter, _| resolver.macro_parameter_type(parameter),
        field_value: None,
        after_assignment: |resolver, variable, value| resolver.assigned_type(variable, value),
        assignments_declare: false,
        keyed_type: |resolver, record| resolver.record_type(record),
        assignability: |resolver, it| resolver.c_assignability(it.actual, it.wanted),
        conversion: |resolver, actual, class, _| resolver.c_conversion(actual, class),
        is_erased: |_, _| false,
        infers_from_members: false,
    },
    members: MemberRules {
        linearization: Linearization::C3,
        super_means_all_bases: false,
        merged_scopes: None,
        declarations: Some(|resolver, def| resolver.c_declarations(def).into()),
        extension_blocks: None,
        blocks_repeat_members: false,
        is_reached: |resolver, member, _| !resolver.def(member).flags.has(Flags::CONSTRUCTOR),
        inherited: |resolver, ty, wanted| resolver.c_member(ty, wanted),
        intersections_merge_members: false,
        has_unit_values: false,
        dereference: Some(|resolver, ty| resolver.pointee(ty)),
        blanket: None,
        of_function: None,
        undeclared: |resolver, ty, _| resolver.unseen_member(ty),
        overridden: |resolver, member| resolver.c_overridden(member),
        implements_by_shape: None,
        may_override_library: |resolver, member| resolver.has_library_ancestor(member),
    },
    calls: CallRules {
        overloads: Overloads::MostSpecific,
        choose_overload: Some(|resolver, node, candidates| resolver.c_overload(node, candidates)),
        same_parameter_type: |resolver, a, b| {
            let is_deduced = |ty| matches!(resolver.kind(ty), Type::Parameter(_));
            is_deduced(a) == is_deduced(b) && resolver.same_reified_type(a, b)
        },
        expand: Some(|resolver, call| resolver.macro_result(call)),
        checks_excess_keys: false,
        call_operator: |resolver, ty| resolver.c_call_operator(ty),
        inherits_constructors: false,
        methods_are_bound: false,
        array_fills_rest_parameter: false,
        call_fills_all_parameters: false,
        calls_convert: false,
        type_variables_are_free: false,
        infers_from_expected_type: false,
        bound_is_default: true,
        library_result: |resolver, call, callable| resolver.library_result(call, callable),
        refine_result: None,
        future_class: "Awaitable",
        annotations_name_future: false,
    },
    operators: OperatorRules {
        tuple_class: None,
        item: |resolver, ty| resolver.c_item(ty),
        entry: |resolver, ty| {
            resolver.pointee(ty).or_else(|| resolver.method_result(ty, Ident::of("operator[]"), LANGUAGE))
        },
        element: |resolver, ty, index| resolver.c_element(ty, index),
        awaited: |_, _| None,
        subscript: |resolver, node| resolver.c_subscript(node),
    },
};
