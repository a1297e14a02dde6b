//! Ruby. Nothing in it is annotated, so a type is known only from a `new`, a literal or a framework.

mod constants;
mod members;

pub(super) use self::constants::Cache;

use patchbay_facts::Language;

use crate::resolve::operators::ITEM;
use crate::resolve::rules::{
    CallRules, Linearization, MemberRules, ModuleRules, NameRules, OperatorRules, Overloads, Rules, TypeRules,
};
use crate::resolve::{Resolution, Ty};

const LANGUAGE: Language = Language::Ruby;

pub(super) static RULES: Rules = Rules {
    prepare: None,
    names: NameRules {
        in_scope: |resolver, used, scope, declared| resolver.ruby_in_scope(used, scope, declared),
        sees_member: |_, _, _| false,
        signature_sees_parameters: true,
        modules_see_outer_names: true,
        global: |resolver, used, _| resolver.ruby_global(used),
        undeclared: |resolver, used| resolver.ruby_undeclared_name(used),
        member_access: |resolver, node| resolver.ruby_member_access(node),
        key: |_, _| Resolution::default(),
    },
    modules: ModuleRules {
        import: |resolver, node, path| resolver.required_file(node.file, path),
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
        has_unions: true,
        string_class: "String",
        has_literal_types: false,
        branches_share_one_type: false,
        has_placeholders: false,
        variants_are_types: false,
        merged_declarations_share_a_type: false,
        type_parameters_are_lexical: false,
        receiver: |resolver, owner| {
            let class = resolver.definition(owner);
            resolver.polymorphic_this(class)
        },
        implicit_type_parameters: None,
        unannotated_variable: |resolver, def| resolver.ruby_variable_type(def),
        unannotated_parameter: |_, _, _| Ty::UNKNOWN,
        field_value: None,
        after_assignment: |resolver, variable, value| resolver.assigned_type(variable, value),
        assignments_declare: false,
        keyed_type: |resolver, record| resolver.record_type(record),
        assignability: |resolver, it| resolver.nominal_assignability(it.actual, it.wanted, LANGUAGE),
        conversion: |resolver, actual, class, _| resolver.unseen_subclass_assignability(actual, class),
        is_erased: |_, _| true,
        infers_from_members: false,
    },
    members: MemberRules {
        linearization: Linearization::C3,
        super_means_all_bases: true,
        merged_scopes: Some(|resolver, def| resolver.other_bodies(def)),
        declarations: Some(|resolver, def| resolver.ruby_declarations(def)),
        extension_blocks: None,
        blocks_repeat_members: false,
        is_reached: |resolver, member, wanted| resolver.is_reached_in_ruby(member, wanted),
        inherited: |resolver, ty, wanted| resolver.ruby_member(ty, wanted),
        intersections_merge_members: false,
        has_unit_values: false,
        dereference: None,
        blanket: None,
        of_function: None,
        undeclared: |resolver, ty, _| resolver.ruby_undeclared_member(ty),
        overridden: |resolver, member| resolver.ruby_overridden(member),
        implements_by_shape: None,
        may_override_library: |resolver, member| resolver.has_library_ancestor(member),
    },
    calls: CallRules {
        overloads: Overloads::BestFit,
        choose_overload: None,
        same_parameter_type: |resolver, a, b| resolver.same_erasure(a, b),
        expand: Some(|resolver, call| resolver.attribute_read(call)),
        checks_excess_keys: false,
        call_operator: |_, _| None,
        inherits_constructors: true,
        methods_are_bound: true,
        array_fills_rest_parameter: false,
        call_fills_all_parameters: false,
        calls_convert: false,
        type_variables_are_free: false,
        infers_from_expected_type: false,
        bound_is_default: true,
        library_result: |resolver, call, callable| resolver.dynamic_library_result(call, callable),
        refine_result: Some(|resolver, signature, result| {
            resolver.result_unless_overridden(signature, result)
        }),
        future_class: "Awaitable",
        annotations_name_future: false,
    },
    operators: OperatorRules {
        tuple_class: None,
        item: |resolver, ty| resolver.iterator_item(ty, LANGUAGE),
        entry: |resolver, ty| resolver.member_type(ty, ITEM, LANGUAGE),
        element: |resolver, ty, _| resolver.any_element(ty, LANGUAGE),
        awaited: |_, _| None,
        subscript: |resolver, node| resolver.entry_or_slice(node, None),
    },
};
