//! TypeScript and JavaScript.

mod aliases;
mod assignability;
mod installed;
mod members;
mod merging;
mod modules;
mod tsconfig;
mod values;

use std::rc::Rc;

use patchbay_facts::{Kind, Language, Name};
use rustc_hash::FxHashMap;

use crate::resolve::Resolver;
use crate::resolve::context::type_of_default;
use crate::resolve::operators::ENTRY;
use crate::resolve::rules::{
    CallRules, Linearization, MemberRules, ModuleRules, NameRules, OperatorRules, Overloads, Rules, TypeRules,
};
use crate::sources::{DefRef, FileId};

const LANGUAGE: Language = Language::TypeScript;

pub(super) static RULES: Rules = Rules {
    prepare: None,
    names: NameRules {
        in_scope: |resolver, used, scope, declared| resolver.typescript_in_scope(used, scope, declared),
        sees_member: |resolver, _, member| resolver.def(member).kind == Kind::Variant,
        signature_sees_parameters: true,
        modules_see_outer_names: true,
        global: |resolver, used, _| resolver.script_global(used.node.file, used.name, used.namespaces),
        undeclared: |resolver, used| resolver.typescript_undeclared_name(used),
        member_access: |resolver, node| resolver.typescript_member_access(node),
        key: |resolver, key| resolver.typescript_key(key),
    },
    modules: ModuleRules {
        import: |resolver, node, specifier| {
            resolver.import_by_folder(node.file, specifier, Resolver::node_import)
        },
        export: |resolver, module, name, namespaces, visited| {
            resolver.typescript_export(module, name, namespaces, visited)
        },
        subpackage: None,
        star_import: |resolver, source, name, namespaces, visited| {
            resolver.typescript_star_import(source, name, namespaces, visited)
        },
        star_exports_are_alternatives: false,
        declares_its_exports: Some(|resolver, file| !resolver.has_common_js_export(file)),
        library_member: |resolver, library, wanted| resolver.typescript_library_member(library, wanted),
    },
    types: TypeRules {
        has_unions: true,
        string_class: "String",
        has_literal_types: true,
        branches_share_one_type: false,
        has_placeholders: false,
        variants_are_types: true,
        merged_declarations_share_a_type: true,
        type_parameters_are_lexical: true,
        receiver: |resolver, owner| resolver.polymorphic_this(owner),
        implicit_type_parameters: None,
        unannotated_variable: |resolver, def| resolver.typescript_variable_type(def),
        unannotated_parameter: |_, _, default| type_of_default(default),
        field_value: None,
        after_assignment: |resolver, variable, value| resolver.typescript_assigned_type(variable, value),
        assignments_declare: false,
        keyed_type: |resolver, record| resolver.discriminated_type(record),
        assignability: |resolver, it| resolver.typescript_assignability(it),
        conversion: |resolver, actual, class, _| resolver.unseen_subclass_assignability(actual, class),
        is_erased: |_, _| false,
        infers_from_members: true,
    },
    members: MemberRules {
        linearization: Linearization::C3,
        super_means_all_bases: false,
        merged_scopes: Some(|resolver, def| resolver.merged_declarations(def)),
        declarations: None,
        extension_blocks: None,
        blocks_repeat_members: false,
        is_reached: |resolver, member, wanted| resolver.is_on_same_side(member, wanted),
        inherited: |resolver, ty, wanted| resolver.typescript_member(ty, wanted),
        intersections_merge_members: true,
        has_unit_values: false,
        dereference: None,
        blanket: None,
        of_function: Some(|resolver, function, wanted| resolver.typescript_function_member(function, wanted)),
        undeclared: |resolver, ty, wanted| resolver.typescript_undeclared_member(ty, wanted),
        overridden: |resolver, member| resolver.typescript_overridden(member),
        implements_by_shape: None,
        may_override_library: |resolver, member| resolver.has_library_ancestor(member),
    },
    calls: CallRules {
        overloads: Overloads::FirstSignature,
        choose_overload: None,
        same_parameter_type: |resolver, a, b| resolver.same_erasure(a, b),
        expand: None,
        checks_excess_keys: true,
        call_operator: |resolver, ty| resolver.call_signature_member(ty),
        inherits_constructors: true,
        methods_are_bound: false,
        array_fills_rest_parameter: false,
        call_fills_all_parameters: false,
        calls_convert: false,
        type_variables_are_free: false,
        infers_from_expected_type: true,
        bound_is_default: true,
        library_result: |resolver, call, callable| resolver.typescript_library_result(call, callable),
        refine_result: None,
        future_class: "Promise",
        annotations_name_future: true,
    },
    operators: OperatorRules {
        tuple_class: Some("Array"),
        item: |resolver, ty| resolver.iterator_item(ty, LANGUAGE),
        entry: |resolver, ty| resolver.member_type(ty, ENTRY, LANGUAGE),
        element: |resolver, ty, _| resolver.any_element(ty, LANGUAGE),
        awaited: |resolver, ty| resolver.typescript_awaited(ty),
        subscript: |resolver, node| resolver.typescript_subscript(node),
    },
};

#[derive(Default)]
pub(super) struct Cache {
    packages: Option<Rc<modules::Packages>>,
    tsconfigs: FxHashMap<String, Rc<[tsconfig::Project]>>,
    aliases: FxHashMap<String, Rc<aliases::Aliases>>,
    references: FxHashMap<FileId, Rc<[FileId]>>,
    installed: Option<Rc<oxc_resolver::Resolver>>,
    /// The interfaces that `declare module` and `declare global` blocks hold, by their names.
    ambient_interfaces: FxHashMap<Name, Vec<DefRef>>,
    /// The definitions that every file sees, by their names.
    globals: FxHashMap<Name, Rc<[DefRef]>>,
}
