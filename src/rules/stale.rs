//! New instructions on a reopening that never take effect.

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "stale",
    level: Level::Warning,
    side: Side::Agent,
    source: Source::Should,
    needs: &[Need::Model],
    fires_when: "Changed or newly added instructions on a reopening are still not applied after a \
        compaction.",
    silent_for: "Deferring them until a compaction, which the protocol allows, is a note.",
    check,
};

fn check(ledger: &Ledger) -> Vec<Finding> {
    each_track(ledger, |session, track| {
        let findings = observed(session, track).filter_map(|(_, cell)| {
            let held = &cell.held;
            let waiting = held.late && held.reached.is_none() && held.standing == Standing::Current;
            let send = ledger.send(held).filter(|send| waiting && send.promised().is_some())?;
            let (line, _) = cell.missing()?;
            let finding = match held.compacted_since_sent {
                true => RULE
                    .finding("the agent still has not applied {sections} after a compaction")
                    .fix("apply the latest instructions, at the next compaction at the latest"),
                false => RULE
                    .finding("the agent defers {sections}, which it may until the next compaction")
                    .into_note(),
            };
            Some(at_send(finding, send).detail("model", in_request(0, line)))
        });
        findings.min_by_key(|finding| std::cmp::Reverse(finding.level))
    })
}
