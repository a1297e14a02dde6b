//! Kotlin. It shares Java's packages and standard classes, and uses Java's rules except where it differs.

mod from_java;
mod members;
mod names;
mod receivers;

use patchbay_facts::Language;

use super::java;
use crate::resolve::Resolution;
use crate::resolve::rules::{
    CallRules, MemberRules, ModuleRules, NameRules, OperatorRules, Rules, TypeRules,
};

const LANGUAGE: Language = Language::Kotlin;

pub(super) static RULES: Rules = Rules {
    prepare: None,
    names: NameRules {
        in_scope: |resolver, used, scope, declared| resolver.kotlin_in_scope(used, scope, declared),
        global: |_, _, _| Resolution::default(),
        undeclared: |resolver, used| resolver.kotlin_undeclared_name(used),
        member_access: |resolver, node| resolver.kotlin_member_access(node),
        key: |resolver, key| resolver.keyed_field(key),
        ..java::RULES.names
    },
    modules: ModuleRules { ..java::RULES.modules },
    types: TypeRules {
        assignability: |resolver, it| resolver.kotlin_assignability(it.actual, it.wanted),
        is_erased: |_, _| false,
        ..java::RULES.types
    },
    members: MemberRules {
        super_means_all_bases: true,
        declarations: Some(|resolver, def| resolver.partial_declarations(def)),
        inherited: |resolver, ty, wanted| resolver.kotlin_member(ty, wanted),
        of_function: Some(|resolver, function, wanted| resolver.delegate_member(function, wanted)),
        overridden: |resolver, member| resolver.kotlin_overridden(member),
        ..java::RULES.members
    },
    calls: CallRules {
        same_parameter_type: |resolver, a, b| resolver.same_reified_type(a, b),
        choose_overload: Some(|resolver, node, candidates| resolver.kotlin_overload(node, candidates)),
        call_operator: |resolver, ty| resolver.kotlin_call_operator(ty),
        array_fills_rest_parameter: false,
        ..java::RULES.calls
    },
    operators: OperatorRules {
        item: |resolver, ty| resolver.kotlin_item(ty),
        element: |resolver, ty, index| resolver.kotlin_component(ty, index),
        ..java::RULES.operators
    },
};
