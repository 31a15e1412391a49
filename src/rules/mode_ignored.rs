//! An agent that does the opposite of the mode it accepted.

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "mode-ignored",
    level: Level::Error,
    side: Side::Agent,
    source: Source::Must,
    needs: &[Need::Model],
    fires_when: "On a new session, append removed the built-in prompt, or override kept it. The built-in \
        prompt counts as kept when half of its phrases in a control session are still there.",
    silent_for: "A short identity or billing preamble, tools, and workspace context.",
    check,
};

fn check(ledger: &Ledger) -> Vec<Finding> {
    each_track(ledger, |session, track| {
        let (turn, cell) = super::dropped::first_delivery(ledger, session, track)
            .filter(|(_, cell)| cell.missing().is_none())?;
        let send = ledger.send(&cell.held)?;
        let (promised, seen) = (send.promised()?, ledger.built_in(turn)?.effect()?);
        // A client may replace with one call and append with the next.
        let replaces = |track: &Track| {
            ledger.send(&track.last).is_some_and(|send| send.promised() == Some(Mode::Replace))
        };
        // Where the message states no mode, the promise is only the profile's, and the model outranks that.
        let profile_was_wrong = send.asked.is_none() && ledger.meant_mode(turn) == Some(seen);
        if promised == seen
            || profile_was_wrong
            || (seen == Mode::Replace && session.tracks.iter().any(replaces))
        {
            return None;
        }
        let (message, fix) = match promised {
            Mode::Append => (
                "appending {sections} removed the built-in prompt",
                "keep the built-in prompt, and add the text to it",
            ),
            Mode::Replace => (
                "replacing with {sections} kept the built-in prompt",
                "leave the built-in prompt out, or do not offer the mode",
            ),
        };
        let request = format!(
            "the request at transcript line {}, beside a session with no instructions",
            cell.model[0].0
        );
        Some(at_send(RULE.finding(message), send).detail("model", request).fix(fix))
    })
}
