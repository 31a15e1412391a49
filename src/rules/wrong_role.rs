//! A system prompt that reaches the model as the user's words.

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "wrong-role",
    level: Level::Warning,
    side: Side::Agent,
    source: Source::Should,
    needs: &[Need::Model],
    fires_when: "Text from a system-level carrier lands in user content.",
    silent_for: "`developer`, `instructions` and `systemInstruction`, which are all system-level.",
    check,
};

fn check(ledger: &Ledger) -> Vec<Finding> {
    each_track(ledger, |session, track| {
        observed(session, track).find_map(|(_, cell)| {
            let send = ledger.send(&cell.held)?;
            let (line, _) = cell
                .model
                .iter()
                .find(|(_, copies)| copies.system_level() == 0 && copies.total() > cell.mentions())?;
            let finding = at_send(RULE.finding("the model got {sections} as user content"), send);
            Some(
                finding
                    .detail("model", format!("the request at transcript line {line}"))
                    .fix("put the text in the system or developer role"),
            )
        })
    })
}
