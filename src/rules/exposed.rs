//! System-level instructions shown to the user.

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "exposed",
    level: Level::Warning,
    side: Side::Agent,
    source: Source::Policy,
    needs: &[],
    fires_when: "System-level instructions come back as a session title or as replayed user text.",
    silent_for: "The replay of what the client itself put inline, and of the user's own words.",
    check,
};

fn check(ledger: &Ledger) -> Vec<Finding> {
    each_track(ledger, |session, track| {
        let echo = session.echoes.iter().find(|echo| echo.section == track.section)?;
        // Where the log lacks the start of the session, the client may have put them inline then.
        let send = ledger.send(&track.last).filter(|_| track.last.mentions == 0 && session.opening_seen)?;
        let (place, pointer) =
            if echo.as_title { ("the session's title", "title") } else { ("a user message", "content") };
        let finding = RULE
            .finding(format!("the agent shows {{sections}} as {place}"))
            .at(echo.line, format!("/params/update/{pointer}"));
        let sent = format!("{}  (transcript line {})", send.place(), send.line);
        Some(finding.detail("sent", sent).fix("keep the instructions out of the conversation's history"))
    })
}
