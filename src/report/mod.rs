//! Results, and the forms in which people and programs read them.

pub(crate) mod grid;
pub(crate) mod human;
pub(crate) mod paint;
pub(crate) mod timeline;

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use crate::catalog::carrier::INLINE;
use crate::ledger::Ledger;
use crate::snapshot::store::Comparison;
use crate::verdict::{Outcome, Verdict};
use grid::Grid;

/// The exit codes of `run` and `check`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Status {
    Passed = 0,
    Failed = 1,
    BadInput = 2,
    CouldNotJudge = 3,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct CaseResult {
    pub scenario: String,
    pub client: String,
    pub agent: String,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub snapshot: Option<Comparison>,
    /// The file that the findings' lines refer to, if it was kept.
    pub transcript: Option<PathBuf>,
    /// The scenario's file, unless it is built in.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    #[serde(skip)]
    pub duration: Duration,
    #[serde(skip)]
    pub view: Option<View>,
}

/// What a report can show of a case beyond its verdict.
#[derive(Clone, Debug)]
pub(crate) struct View {
    pub grids: Vec<Grid>,
    /// The snapshot's body.
    pub payloads: String,
}

impl View {
    pub(crate) fn of(ledger: &Ledger, payloads: String) -> Self {
        Self { grids: Grid::all(ledger), payloads }
    }
}

impl CaseResult {
    pub(crate) fn new([scenario, client, agent]: [&str; 3], verdict: Verdict) -> Self {
        let (snapshot, transcript, file, duration, view) = Default::default();
        Self {
            scenario: scenario.into(),
            client: client.into(),
            agent: agent.into(),
            verdict,
            snapshot,
            transcript,
            file,
            duration,
            view,
        }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    version: u32,
    pub results: Vec<CaseResult>,
    /// What holds for the run as a whole.
    pub notes: Vec<String>,
}

impl Report {
    pub(crate) fn new(results: Vec<CaseResult>) -> Self {
        Self { version: 1, results, notes: Vec::new() }
    }

    pub(crate) fn count(&self, outcome: Outcome) -> usize {
        self.results.iter().filter(|result| result.verdict.outcome == outcome).count()
    }

    pub(crate) fn status(&self) -> Status {
        match self.results.iter().map(|result| result.verdict.outcome).max() {
            Some(Outcome::Fail) => Status::Failed,
            Some(Outcome::Pass) => Status::Passed,
            Some(Outcome::Inconclusive | Outcome::Skip) | None => Status::CouldNotJudge,
        }
    }

    /// `3 passed, 1 failed, 2 skipped`.
    pub(crate) fn tally(&self) -> String {
        let optional = [(Outcome::Inconclusive, "inconclusive"), (Outcome::Skip, "skipped")];
        let optional = optional.into_iter().filter(|(outcome, _)| self.count(*outcome) > 0);
        let counts = [(Outcome::Pass, "passed"), (Outcome::Fail, "failed")].into_iter().chain(optional);
        counts.map(|(outcome, word)| format!("{} {word}", self.count(outcome))).collect::<Vec<_>>().join(", ")
    }

    /// The agents whose passes all came through the user turn, which any agent reads.
    pub(crate) fn passed_only_inline(&self) -> Vec<&str> {
        let passes = || self.results.iter().filter(|result| result.verdict.outcome == Outcome::Pass);
        let used = |agent: &str, inline: bool| {
            let provoked = |result: &&CaseResult| {
                result.verdict.findings.iter().any(|finding| finding.expected.is_some())
            };
            let own = passes().filter(|result| result.agent == agent && !provoked(result));
            own.flat_map(|result| &result.verdict.carriers).any(|carrier| (carrier == INLINE) == inline)
        };
        let agents: std::collections::BTreeSet<&str> = passes().map(|result| result.agent.as_str()).collect();
        agents.into_iter().filter(|agent| used(agent, true) && !used(agent, false)).collect()
    }
}
