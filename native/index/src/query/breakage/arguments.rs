//! Whether the arguments of a call fit any of the signatures that it may mean.

use patchbay_facts::{Expr, Flags};

use super::languages::Rules;
use crate::query::Query;
use crate::resolve::{Callee, Overload};
use crate::sources::{DefRef, NodeRef};

pub(super) struct WrongArguments {
    /// The functions, classes and fields that say what the call takes.
    pub declarations: Vec<DefRef>,
    /// In words that follow the name of what is called.
    pub problem: String,
    /// It is a fault even in new code.
    pub is_certain: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Parameter {
    pub def: DefRef,
    pub is_optional: bool,
    pub is_rest: bool,
    pub is_keyword_only: bool,
}

/// What a language makes of a [`Callee`].
pub(super) struct Signatures {
    /// For each overload.
    pub parameters: Vec<Vec<Parameter>>,
    /// There can be no other overload, and nothing stands between the call and these.
    pub is_certain: bool,
}

impl Signatures {
    pub fn as_declared(query: &Query, callee: &Callee, is_certain: bool) -> Self {
        let parameter = |&def: &DefRef| {
            let flags = query.sources.def(def).flags;
            Parameter {
                def,
                is_optional: flags.has(Flags::OPTIONAL),
                is_rest: flags.has(Flags::REST),
                is_keyword_only: flags.has(Flags::KEYWORD_ONLY),
            }
        };
        let parameters = callee.overloads.iter().map(|it| it.parameters.iter().map(parameter).collect());
        Self { parameters: parameters.collect(), is_certain }
    }
}

/// Each argument's value, with the parameter that it fills.
type Filled = Vec<(NodeRef, DefRef)>;

impl Query<'_> {
    pub(super) fn wrong_arguments(&mut self, call: NodeRef, rules: &Rules) -> Option<WrongArguments> {
        let callee = self.resolver.callee_of(call)?;
        let signatures = (rules.signatures)(self, call, &callee)?;
        let mut problems = Vec::new();
        let mut is_certain = signatures.is_certain;
        for (overload, parameters) in callee.overloads.iter().zip(&signatures.parameters) {
            match self.fill(call, parameters) {
                Err(problem) => problems.push(problem),
                Ok(filled) => {
                    problems.push(self.wrong_type(&filled, overload, rules)?);
                    // Types are worked out less surely than counts.
                    is_certain = false;
                }
            }
        }
        problems.dedup();
        let problem = if problems.len() == 1 {
            problems.pop()?
        } else {
            "has no overload that takes these arguments".into()
        };
        let mut declarations: Vec<_> = callee.overloads.iter().map(|it| it.def).collect();
        declarations.extend(signatures.parameters.iter().flatten().map(|it| it.def));
        declarations.extend(callee.variable.into_iter().chain(callee.class));
        Some(WrongArguments { declarations, problem, is_certain })
    }

    fn fill(&self, call: NodeRef, parameters: &[Parameter]) -> Result<Filled, String> {
        let sources = self.sources;
        let by_position: Vec<_> = parameters.iter().filter(|it| !it.is_keyword_only && !it.is_rest).collect();
        let has_rest =
            |is_keyword: bool| parameters.iter().any(|it| it.is_rest && it.is_keyword_only == is_keyword);
        let mut filled = Filled::new();
        let mut positional = 0;
        let mut has_spread = false;
        for argument in sources.operands(call) {
            match sources.expr(argument) {
                Expr::Spread(_) => has_spread = true,
                Expr::Key { value, .. } => {
                    let name = sources.last_name(argument);
                    match parameters.iter().find(|it| !it.is_rest && self.name(it.def) == name) {
                        Some(it) if filled.iter().all(|&(_, def)| def != it.def) => {
                            filled.push((call.with(value), it.def))
                        }
                        _ if has_rest(true) => {}
                        Some(_) => return Err(format!("is given `{name}` twice")),
                        None => return Err(format!("has no parameter `{name}`")),
                    }
                }
                _ if has_spread => {}
                _ => {
                    filled.extend(by_position.get(positional).map(|it| (argument, it.def)));
                    positional += 1;
                }
            }
        }
        if positional > by_position.len() && !has_rest(false) {
            let plural = if by_position.len() == 1 { "" } else { "s" };
            return Err(format!("takes {} argument{plural}, and is given {positional}", by_position.len()));
        }
        let is_missing =
            |it: &&Parameter| !it.is_optional && !it.is_rest && filled.iter().all(|&(_, def)| def != it.def);
        let missing: Vec<_> = parameters.iter().filter(is_missing).map(|it| self.name(it.def)).collect();
        match &missing[..] {
            [] => Ok(filled),
            _ if has_spread => Ok(filled),
            names if names.iter().all(|name| name.starts_with(|it: char| !it.is_ascii_digit())) => {
                Err(format!("needs an argument for `{}`", names.join("`, `")))
            }
            names => Err(format!("needs {} arguments, and is given {positional}", positional + names.len())),
        }
    }

    fn wrong_type(&mut self, filled: &Filled, overload: &Overload, rules: &Rules) -> Option<String> {
        filled
            .iter()
            .find_map(|&(argument, parameter)| (rules.wrong_type)(self, argument, overload, parameter))
    }

    /// A string, a number or a boolean, where another of the three is wanted.
    pub(super) fn wrong_primitive(
        &mut self,
        argument: NodeRef,
        overload: &Overload,
        parameter: DefRef,
    ) -> Option<String> {
        let (given, wanted) = self.resolver.primitive_clash(argument, overload, parameter)?;
        Some(format!("takes {wanted} for `{}`, and is given {given}", self.name(parameter)))
    }
}
