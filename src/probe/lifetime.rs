//! How long instructions last: what makes the agent compact, and what a reopening does to them.

use serde_json::Value;

use super::carriers::Form;
use super::lab::{FILL_WINDOW, Failure, Lab, Sessions};
use crate::acp::{COMPACT_COMMANDS, Handshake, ModelOption};
use crate::catalog::profile::{Compaction, Lasts, Reopened, Reopening};
use crate::client::peer::{self, Peer};
use crate::ledger::note::Control;
use crate::model::Api;
use crate::verdict::Verdict;

/// What sessions with no instructions show.
pub(super) struct Basics {
    pub handshake: Handshake,
    pub control: Control,
    pub api: Api,
    pub models: Vec<String>,
    pub compaction: Compaction,
}

pub(super) fn basics(lab: &Lab<'_>) -> Result<Basics, Failure> {
    let run = lab.run(|stage| {
        let mut sessions = Sessions::connect(stage, lab.profile)?;
        let session = sessions.begin(&[])?;
        // Some agents keep the latest replies through a compaction, so there have to be earlier ones.
        sessions.turn(session)?;
        // Not every agent lists its compaction command.
        let listed = COMPACT_COMMANDS
            .into_iter()
            .find(|name| sessions.peer.commands.iter().any(|command| command == name));
        let command = lab
            .profile
            .compaction
            .command
            .clone()
            .unwrap_or(format!("/{}", listed.unwrap_or(COMPACT_COMMANDS[0])));
        sessions.say(session, &command)?;
        sessions.turn(session)?;
        sessions.turn(session)?;
        // An agent that cannot cope with a full window fails here, and that is an answer too.
        sessions.say(session, FILL_WINDOW)?;
        sessions.say(session, "Say hello again.")?;
        Ok(command)
    })?;
    let (ledger, turns) = (&run.ledger, &run.session(0).turns);
    let unseen = || Verdict::inconclusive("the first turn had no main model request");
    let connection = &ledger.connections[0];
    Ok(Basics {
        handshake: connection.handshake.clone(),
        control: ledger.as_control().ok_or_else(unseen)?,
        api: ledger.observations[*turns[0].requests.first().ok_or_else(unseen)?].api,
        models: connection.models.as_ref().map(|option| option.values.clone()).unwrap_or_default(),
        compaction: Compaction {
            command: turns[3].after_compaction.then(|| run.value.clone()),
            automatic: turns[5..].iter().any(|turn| turn.after_compaction),
        },
    })
}

#[derive(Default)]
pub(super) struct Kept {
    pub reopened: Reopened,
    pub observed: Vec<(String, String)>,
}

const FIRST: &str = "Mention the first rule in every answer.";
const CHANGED: &str = "Mention the changed rule in every answer.";

/// Each is a session, with what its reopening holds. The last has a model switch in place of a compaction.
const TRIALS: [(&str, Option<&str>); 4] = [
    ("reopened with the same", Some(FIRST)),
    ("reopened without", None),
    ("reopened with changed", Some(CHANGED)),
    ("reopened without, then a model switch", None),
];
const SWITCH: usize = 3;

pub(super) fn reopenings(lab: &Lab<'_>, basics: &Basics, form: Option<&Form<'_>>) -> Result<Kept, Failure> {
    let how = [Reopening::Load, Reopening::Resume].into_iter().find(|how| basics.handshake.can(*how));
    let Some((form, how)) = form.zip(how) else { return Ok(Kept::default()) };
    let trials = &TRIALS[..if basics.models.len() > 1 { TRIALS.len() } else { SWITCH }];
    let run = lab.run(|stage| {
        let mut sessions = Sessions::connect(stage, lab.profile)?;
        for _ in trials {
            sessions.begin(&[form.delivery(FIRST)])?;
        }
        let Sessions { peer, ids } = sessions;
        peer.shut_down();
        let mut sessions = Sessions { peer: Peer::connect(stage, lab.profile)?, ids };
        for (session, (_, text)) in trials.iter().enumerate() {
            let (id, deliveries) =
                (sessions.ids[session].clone(), Vec::from_iter(text.map(|text| form.delivery(text))));
            let opened = sessions.peer.open(Some((how, &id)), Value::Null, &deliveries)?;
            let opened = opened.map_err(|error| peer::refused(how.method(), &error))?;
            sessions.turn(session)?;
            match (ModelOption::read(&opened.result), &basics.compaction.command) {
                (Some(mut models), _) if session == SWITCH => sessions.peer.switch_model(&id, &mut models)?,
                (_, Some(command)) if session != SWITCH => drop(sessions.say(session, command)?),
                _ => {}
            }
            sessions.turn(session)?;
        }
        Ok(())
    })?;
    let lasts = |session: usize| {
        let turns = &run.session(session).turns;
        match [turns.get(1), turns.last()]
            .map(|turn| turn.is_some_and(|turn| run.copies(turn, FIRST).total() > 0))
        {
            [false, _] => Lasts::Gone,
            [true, false] => Lasts::UntilCompaction,
            [true, true] => Lasts::ForGood,
        }
    };
    let describe = |session: usize| match (lasts(session), session) {
        (Lasts::Gone, _) => "the earlier text is gone at once",
        (Lasts::UntilCompaction, SWITCH) => "the earlier text is gone after the switch",
        (Lasts::UntilCompaction, _) => "the earlier text stays until compaction",
        (Lasts::ForGood, _) => "the earlier text stays",
    };
    let switch_refreshes = trials.len() > SWITCH && lasts(SWITCH) == Lasts::UntilCompaction;
    Ok(Kept {
        reopened: Reopened { without: lasts(1), changed: lasts(2), switch_refreshes },
        observed: trials
            .iter()
            .enumerate()
            .map(|(session, (name, _))| (name.to_string(), describe(session).into()))
            .collect(),
    })
}
