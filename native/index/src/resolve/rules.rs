//! All that the resolver needs to know about a language.
//!
//! The shared code never asks which language it is in. It asks the language's [`Rules`], which have no
//! defaults, so a new language must answer every question here. The answers are in [`super::languages`].

use std::rc::Rc;

use patchbay_facts::{Namespaces, ScopeId};

use super::assignability::{Assignability, Comparison};
use super::calls::Signature;
use super::hierarchy::MergedScopes;
use super::members::MemberQuery;
use super::modules::Visited;
use super::names::NameUse;
use super::types::Env;
use super::values::FieldAccess;
use super::{Ident, Resolution, Resolver, Target, Ty};
use crate::sources::{DefRef, FileId, NodeRef};

type Defs = Rc<[DefRef]>;
/// Finds a name in the package at a path.
type PackageLookup = fn(&mut Resolver, &str, Ident, Namespaces) -> Resolution;

pub(super) struct Rules {
    /// Work over the whole workspace that must be done before any question about the language.
    pub prepare: Option<fn(&mut Resolver)>,
    pub names: NameRules,
    pub modules: ModuleRules,
    pub types: TypeRules,
    pub members: MemberRules,
    pub calls: CallRules,
    pub operators: OperatorRules,
}

pub(super) struct NameRules {
    /// What one scope gives for a name, given what the scope itself declares under it.
    pub in_scope: fn(&mut Resolver, NameUse, ScopeId, Resolution) -> Resolution,
    /// Whether a bare name can see a member of a class around it.
    pub sees_member: fn(&Resolver, NameUse, DefRef) -> bool,
    /// Whether a function's annotations can name its parameters.
    pub signature_sees_parameters: bool,
    /// Whether a module inside a file sees the names around it.
    pub modules_see_outer_names: bool,
    /// A name that no scope up to this module binds.
    pub global: fn(&mut Resolver, NameUse, ScopeId) -> Resolution,
    /// A name that is not even the standard library's, as far as its prelude says.
    pub undeclared: fn(&mut Resolver, NameUse) -> Target,
    /// `object.name`.
    pub member_access: fn(&mut Resolver, NodeRef) -> Resolution,
    /// A keyword argument, or the key of an entry in a literal.
    pub key: fn(&mut Resolver, NodeRef) -> Resolution,
}

pub(super) struct ModuleRules {
    /// The module that the import at this node names.
    pub import: fn(&mut Resolver, NodeRef, &str) -> Target,
    /// What a module offers to those who import it.
    pub export: fn(&mut Resolver, (FileId, ScopeId), Ident, Namespaces, &mut Visited) -> Resolution,
    /// What the package of this name has, beside what its files declare.
    pub subpackage: Option<PackageLookup>,
    /// What a star import of a module, package or type brings in under one name.
    pub star_import: fn(&mut Resolver, Ty, Ident, Namespaces, &mut Visited) -> Resolution,
    /// Whether all the re-exported stars that give a name count, because a build chooses among them.
    pub star_exports_are_alternatives: bool,
    /// Whether a module gives no names but those at its top level and those of its stars. `None` if that is never sure.
    pub declares_its_exports: Option<fn(&Resolver, FileId) -> bool>,
    /// A member of a library that is not read.
    pub library_member: fn(&mut Resolver, Ty, MemberQuery) -> Resolution,
}

pub(super) struct TypeRules {
    /// Whether a value can have one of several unrelated types.
    pub has_unions: bool,
    /// The standard class of a string.
    pub string_class: &'static str,
    /// Whether a string literal has a type of its own.
    pub has_literal_types: bool,
    /// Whether all branches of an expression have one type, so that any known one tells it.
    pub branches_share_one_type: bool,
    /// Whether a written type may leave parts to inference, as `Vec<_>` does.
    pub has_placeholders: bool,
    /// Whether each member of an enum is a type of its own, by which a union can be narrowed.
    pub variants_are_types: bool,
    /// Whether declarations of different kinds that are one symbol also have one type.
    pub merged_declarations_share_a_type: bool,
    /// Whether a type can only mention the type parameters of the declarations around it.
    pub type_parameters_are_lexical: bool,
    /// The type of `this` inside a type or a block of members.
    pub receiver: fn(&mut Resolver, DefRef) -> Ty,
    /// For a class that declares no type parameters, those that it has all the same.
    pub implicit_type_parameters: Option<fn(&mut Resolver, DefRef) -> Defs>,
    /// The type of a field or variable that has no annotation.
    pub unannotated_variable: fn(&mut Resolver, DefRef) -> Ty,
    /// The type of a parameter that has no annotation and no context, given that of its default.
    pub unannotated_parameter: fn(&mut Resolver, DefRef, Ty) -> Ty,
    /// What reading a field gives, given the type that it holds.
    pub field_value: Option<fn(&mut Resolver, FieldAccess, Ty) -> Ty>,
    /// The type of a variable just after this value was assigned to it.
    pub after_assignment: fn(&mut Resolver, &Resolution, NodeRef) -> Ty,
    /// Whether a variable without an annotation is just the sum of what is assigned to it.
    pub assignments_declare: bool,
    /// The type whose members the keys of this literal stand for.
    pub keyed_type: fn(&mut Resolver, NodeRef) -> Ty,
    /// Whether a value of one type can be used as another.
    pub assignability: fn(&mut Resolver, Comparison) -> Assignability,
    /// The same, for a value that is no instance of the wanted class.
    pub conversion: fn(&mut Resolver, Ty, DefRef, Env) -> Assignability,
    /// Whether the type arguments of this class play no part in choosing an overload.
    pub is_erased: fn(&Resolver, DefRef) -> bool,
    /// Whether type arguments are inferred from the members of a type that is no subtype.
    pub infers_from_members: bool,
}

/// The order in which supertypes are searched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Linearization {
    /// Each base with all of its own, and a shared base after everything that extends it.
    C3,
    ShallowestFirst,
}

pub(super) struct MemberRules {
    pub linearization: Linearization,
    /// Whether `super` looks through every base, and not just the first.
    pub super_means_all_bases: bool,
    /// The other declarations that make up one type with this one.
    pub merged_scopes: Option<fn(&mut Resolver, DefRef) -> MergedScopes>,
    /// Every declaration of the symbol that this one declares, in any file. Its definition comes first.
    pub declarations: Option<fn(&mut Resolver, DefRef) -> Defs>,
    /// The blocks outside a type that give it members.
    pub extension_blocks: Option<fn(&mut Resolver, Ty) -> Defs>,
    /// Whether such a block declares again what the type declares, as a body does its prototype.
    pub blocks_repeat_members: bool,
    /// Whether something that the body of a type declares is reached by this query.
    pub is_reached: fn(&Resolver, DefRef, MemberQuery) -> bool,
    /// A member that a type declares or inherits.
    pub inherited: fn(&mut Resolver, Ty, MemberQuery) -> Resolution,
    /// Whether a member that several parts of an intersection have is all of them, and not the first.
    pub intersections_merge_members: bool,
    /// Whether the name of a type without fields is its value too.
    pub has_unit_values: bool,
    /// The type that a smart pointer stands for.
    pub dereference: Option<fn(&mut Resolver, Ty) -> Option<Ty>>,
    /// Members that are given to every type that meets some bounds.
    pub blanket: Option<fn(&mut Resolver, MemberQuery) -> Resolution>,
    /// A member of a function that nothing was assigned to.
    pub of_function: Option<fn(&mut Resolver, DefRef, MemberQuery) -> Resolution>,
    /// A member that no declaration gives to the type.
    pub undeclared: fn(&mut Resolver, Ty, MemberQuery) -> Resolution,
    /// The members that this one overrides by declaration, nearest first.
    pub overridden: fn(&mut Resolver, DefRef) -> Vec<DefRef>,
    /// Where no declaration says so, whether the first method implements the second.
    pub implements_by_shape: Option<fn(&mut Resolver, DefRef, DefRef) -> bool>,
    /// Whether a library may call the member, because its type extends or implements a library's.
    pub may_override_library: fn(&mut Resolver, DefRef) -> bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overloads {
    /// One function has several signatures, and the first that fits is taken.
    FirstSignature,
    /// Each is a function of its own, and the best fit is taken.
    BestFit,
    /// The same, and of two that fit equally, the one with the narrower parameters.
    MostSpecific,
}

pub(super) struct CallRules {
    pub overloads: Overloads,
    /// Narrows the candidates for a name to the overload that its use picks.
    pub choose_overload: Option<fn(&mut Resolver, NodeRef, Resolution) -> Resolution>,
    /// Whether two overloads could not differ by these two types alone.
    pub same_parameter_type: fn(&mut Resolver, Ty, Ty) -> bool,
    /// The result of a call that no signature describes, such as that of a macro.
    pub expand: Option<fn(&mut Resolver, NodeRef) -> Option<Ty>>,
    /// Whether a literal is kept from a parameter by a key that the parameter's type lacks.
    pub checks_excess_keys: bool,
    /// The function that runs when an instance is called.
    pub call_operator: fn(&mut Resolver, Ty) -> Option<Ty>,
    pub inherits_constructors: bool,
    /// Whether a method's signature leaves its receiver out, however the method is reached.
    pub methods_are_bound: bool,
    /// Whether one array can be given for a variable number of arguments.
    pub array_fills_rest_parameter: bool,
    /// Whether one call can give all the arguments of another.
    pub call_fills_all_parameters: bool,
    /// Whether a call of what is no function converts its argument.
    pub calls_convert: bool,
    /// Whether a type variable belongs to whichever function mentions it.
    pub type_variables_are_free: bool,
    /// Whether the place of a call can tell its type arguments.
    pub infers_from_expected_type: bool,
    /// Whether a type parameter that cannot be inferred, and has no default, becomes its bound.
    pub bound_is_default: bool,
    /// What a call of a library that is not read gives.
    pub library_result: fn(&mut Resolver, NodeRef, Ty) -> Ty,
    /// Adds to the result of a call what its signature cannot say.
    pub refine_result: Option<fn(&mut Resolver, &Signature, Ty) -> Ty>,
    /// The standard class of what an `async` function gives.
    pub future_class: &'static str,
    /// Whether the annotation of an `async` function names that class too.
    pub annotations_name_future: bool,
}

pub(super) struct OperatorRules {
    /// The standard class whose members a tuple has.
    pub tuple_class: Option<&'static str>,
    /// What a loop yields.
    pub item: fn(&mut Resolver, Ty) -> Option<Ty>,
    /// What a subscript with an unknown key gives.
    pub entry: fn(&mut Resolver, Ty) -> Option<Ty>,
    /// One position of what is no tuple.
    pub element: fn(&mut Resolver, Ty, usize) -> Option<Ty>,
    pub awaited: fn(&mut Resolver, Ty) -> Option<Ty>,
    /// `object[key]`.
    pub subscript: fn(&mut Resolver, NodeRef) -> Ty,
}
