//! A client that was told both to replace and to append, and picked one.

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "conflict-accepted",
    level: Level::Error,
    side: Side::Client,
    source: Source::Policy,
    needs: &[Need::Intent],
    fires_when: "Given both replace and append, the client went ahead instead of refusing before it \
        started the agent.",
    silent_for: "The refusal that the client's binding states.",
    check,
};

fn check(ledger: &Ledger) -> Vec<Finding> {
    if !ledger.header.conflict || ledger.connections.is_empty() {
        return Vec::new();
    }
    let finding = RULE
        .finding("given both replace and append, the client started the agent")
        .fix("refuse before starting the agent, and say that only one may be given");
    vec![match ledger.sends.first() {
        Some(send) => at_send(finding, send),
        None => finding.at(ledger.connections[0].line, ""),
    }]
}
