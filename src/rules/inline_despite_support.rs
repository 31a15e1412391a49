//! Instructions with a user's authority, where the agent offers a system's.

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "inline-despite-support",
    level: Level::Warning,
    side: Side::Client,
    source: Source::Policy,
    needs: &[],
    fires_when: "Instructions go in the user turn although the agent offers a system-level carrier for \
        that mode.",
    silent_for: "An agent with no such carrier, or one that refused it.",
    check,
};

fn check(ledger: &Ledger) -> Vec<Finding> {
    each_track(ledger, |session, track| {
        let (turn, cell) = ordinary(session, track).find(|(_, cell)| cell.inline.sent > 0)?;
        // Beside a working carrier, the inline copy is `repeated`.
        if !session.opening_seen || ledger.send(&cell.held).is_some_and(|send| send.promised().is_some()) {
            return None;
        }
        let (connection, mode) =
            (&ledger.connections[turn.connection], ledger.meant_mode(turn).unwrap_or(Mode::Append));
        let offer = connection.offers.iter().find(|offer| {
            offer.modes.contains(&mode) && !connection.refused_carriers.contains(&offer.carrier)
        })?;
        let message = format!(
            "the client put {{sections}} in the user turn, although {} reads {}",
            connection.agent(),
            offer.carrier
        );
        Some(at_inline(RULE.finding(message), turn, cell).fix(advice(connection, mode)))
    })
}
