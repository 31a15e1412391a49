//! A session that was prompted without the instructions meant for it.

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "never-sent",
    level: Level::Error,
    side: Side::Client,
    source: Source::Policy,
    needs: &[Need::Sections, Need::Opening],
    fires_when: "A session got an ordinary prompt, and a declared section reached it on no carrier. That \
        includes a fresh session after a failed load, and a first turn that failed with no \
        second try.",
    silent_for: "Sessions that were never prompted, turns that are only a command, a reopened session \
        that already holds the section, and text that reached the model in some other way.",
    check,
};

fn check(ledger: &Ledger) -> Vec<Finding> {
    each_track(ledger, |session, track| {
        let (turn, cell) =
            ordinary(session, track).find(|(turn, cell)| cell.meant && lacks(turn.history_gone, cell))?;
        // Only a scenario says from which turn on a section is meant. Elsewhere it may have been edited in later.
        let comes_later = || {
            track.last.send.is_some()
                || track.cells[..].iter().any(|c| c.turn > cell.turn && c.inline.count > 0)
        };
        if !session.opening_seen || (turn.planned.is_none() && comes_later()) {
            return None;
        }
        let mut finding =
            RULE.finding("a session was prompted without {sections}").at(turn.line, "/params/prompt");
        finding = finding.detail("turn", format!("{:?} in session {}", turn.preview, session.id));
        if cell.held.mentions > 0 {
            finding = finding.detail("sent", "only in an earlier turn, which did not finish");
        }
        Some(finding.fix(advice(
            &ledger.connections[turn.connection],
            ledger.meant_mode(turn).unwrap_or(Mode::Append),
        )))
    })
}

fn lacks(history_gone: bool, cell: &Cell) -> bool {
    let reached = cell.held.reached.is_some() || cell.model.iter().any(|(_, copies)| copies.total() > 0);
    let shown_missing = cell.held.inline_in_doubt && cell.missing().is_some() && !history_gone;
    let held_inline = cell.held.inline.is_some() && !shown_missing;
    cell.held.send.is_none() && cell.inline.count == 0 && !held_inline && !reached
}
