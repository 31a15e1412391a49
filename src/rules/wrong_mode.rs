//! A carrier that does the opposite of what the client was asked for.

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "wrong-mode",
    level: Level::Error,
    side: Side::Client,
    source: Source::Policy,
    needs: &[Need::Intent],
    fires_when: "Append was meant and the carrier replaces on this agent, or the reverse. The user turn \
        can only append.",
    silent_for: "`meta-string` where the profile says that it appends, and any carrier that the model \
        request shows to have had the effect meant.",
    check,
};

fn check(ledger: &Ledger) -> Vec<Finding> {
    each_track(ledger, |session, track| {
        let delivers = |cell: &Cell| cell.held.send.is_some() || cell.inline.sent > 0;
        let (turn, cell) = ordinary(session, track).find(|(_, cell)| cell.meant && delivers(cell))?;
        let meant = ledger.meant_mode(turn)?;
        let seen = ledger.built_in(turn).and_then(|built_in| built_in.effect());
        let send =
            ledger.send(&cell.held).filter(|send| send.promised().is_some() || cell.reached_by_carrier());
        let effect = match send {
            Some(send) => send.promised().or(seen)?,
            None => (cell.inline.sent > 0).then_some(Mode::Append)?,
        };
        if effect == meant || seen == Some(meant) {
            return None;
        }
        let connection = &ledger.connections[turn.connection];
        let carrier = send.map_or("the user turn", |send| &send.carrier);
        let message = format!(
            "the client was to {meant} with {{sections}}, but {carrier} {} on {}",
            effect.verb(),
            connection.agent()
        );
        let finding = RULE.finding(message).fix(advice(connection, meant));
        Some(match send {
            Some(send) => at_send(finding, send),
            None => at_inline(finding, turn, cell),
        })
    })
}
