//! What speaks for or against a definition, and how much.

use crate::sources::DefRef;

/// Each has a value of about 0 to 1.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Signal {
    /// The words that the report shares with the definition, with its file, and with its path.
    Words,
    FileWords,
    PathWords,
    Size,
    /// A long file shares words with every report.
    FileSize,
    IsClass,
    IsData,
    IsTest,
    /// A stub, an example, or built or vendored code.
    IsCopy,
    InTitle,
    Named,
    /// As `Owner.name`.
    NamedInFull,
    OwnerNamed,
    FileNamed,
    ModuleInTitle,
    /// 1 for the innermost frame of a traceback, and less for each one further out.
    NearThrow,
    AtLine,
    Quoted,
    Called,
    Route,
    /// A commit that the report names changed it.
    InCommit,
}

impl Signal {
    /// Fitted to real issues and their fixes, and rounded. docs/benchmarks.md has the method.
    fn weight(self) -> f32 {
        match self {
            Self::Words => 1.0,
            Self::FileWords | Self::Route | Self::InCommit => 0.5,
            Self::NamedInFull => 0.4,
            Self::Size => 0.35,
            Self::NearThrow | Self::AtLine | Self::Quoted => 0.25,
            Self::InTitle => 0.2,
            Self::OwnerNamed | Self::FileNamed => 0.15,
            Self::PathWords | Self::Called | Self::Named | Self::ModuleInTitle => 0.1,
            Self::FileSize | Self::IsCopy => -0.25,
            Self::IsData => -0.35,
            Self::IsClass => -0.4,
            Self::IsTest => -0.8,
        }
    }
}

#[derive(Default)]
pub(super) struct Candidate {
    /// Those that are above 0.
    signals: Vec<(Signal, f32)>,
    pub caller: Option<DefRef>,
}

impl Candidate {
    pub fn raise(&mut self, signal: Signal, value: f32) {
        match self.signals.iter_mut().find(|(it, _)| *it == signal) {
            Some((_, known)) => *known = known.max(value),
            None if value > 0.0 => self.signals.push((signal, value)),
            None => {}
        }
    }

    pub fn has(&self, signal: Signal) -> bool {
        self.signals.iter().any(|&(it, _)| it == signal)
    }

    pub fn score(&self) -> f32 {
        self.signals.iter().map(|(signal, value)| value * signal.weight()).sum()
    }
}
