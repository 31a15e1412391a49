//! Which scripted behaviour a request gets.
//!
//! The choice depends on the request alone. Adapters send titles and other side requests at any time, so a
//! script that counted requests would drift.

use serde::{Deserialize, Serialize};

use super::part::unanswered;
use super::{Part, Role, tags};

/// What the fake model does with a prompt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Behaviour {
    /// Answer with text.
    #[default]
    Reply,
    /// Call one of the agent's read-only tools, then answer its result with text.
    ToolCall,
    /// Refuse with HTTP 400, which is not retried.
    Error,
    /// Answer with text and report a full context window, so that the agent compacts.
    FullContext,
    /// Do not answer, so that the turn can be cancelled.
    Hold,
}

/// One prompt of a scenario. Prompts with different behaviours need different texts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Cue {
    pub(crate) prompt: String,
    pub(crate) behaviour: Behaviour,
}

pub(super) struct Script {
    cues: Vec<Cue>,
}

impl Script {
    pub(super) fn new(mut cues: Vec<Cue>) -> Self {
        if cues.iter().all(|cue| cue.behaviour == Behaviour::Reply) {
            cues.clear();
        }
        cues.retain(|cue| !cue.prompt.trim().is_empty());
        Self { cues }
    }

    /// The behaviour of the latest prompt in the user's text, unless that prompt has been answered.
    pub(super) fn behaviour(&self, parts: &[Part<'_>]) -> Behaviour {
        for part in unanswered(parts).iter().rev().filter(|part| part.role == Role::User) {
            let latest = self.latest_in(&part.text);
            // Summary and title requests quote the conversation as user text: a tag there is an answer too.
            if tags(&part.text[latest.map_or(0, |(end, _)| end)..]).next().is_some() {
                break;
            }
            if let Some((_, cue)) = latest {
                return cue.behaviour;
            }
        }
        Behaviour::Reply
    }

    /// The cue that ends last in `text`, and where. Of two that end together, the longer holds the shorter.
    fn latest_in(&self, text: &str) -> Option<(usize, &Cue)> {
        let found = self.cues.iter().filter_map(|cue| {
            let prompt = cue.prompt.trim();
            Some((text.rfind(prompt)? + prompt.len(), cue))
        });
        found.max_by_key(|(end, cue)| (*end, cue.prompt.trim().len()))
    }
}

#[cfg(test)]
mod tests {
    use super::Behaviour::{Error, Hold, Reply};
    use super::Role::{Assistant, Context, System, Tool, User};
    use super::*;

    fn behaviour(conversation: &[(Role, &str)]) -> Behaviour {
        let cues = [("say one\n", Hold), ("one", Error), ("two", Reply), (" ", Error)];
        let script = Script::new(cues.map(|(text, behaviour)| Cue { prompt: text.into(), behaviour }).into());
        script.behaviour(&conversation.iter().map(|&(role, text)| Part::new(role, text)).collect::<Vec<_>>())
    }

    #[test]
    fn the_latest_prompt_decides() {
        assert_eq!(behaviour(&[(User, "two, one")]), Error);
        assert_eq!(behaviour(&[(User, "one, two")]), Reply);
        assert_eq!(behaviour(&[(User, "one"), (User, "two")]), Reply);
        assert_eq!(behaviour(&[(User, "two"), (Assistant, "ok"), (User, "one")]), Error);
    }

    #[test]
    fn a_prompt_inside_a_longer_one_does_not_count() {
        assert_eq!(behaviour(&[(User, "say one")]), Hold);
    }

    #[test]
    fn text_that_the_adapter_adds_is_passed_over() {
        assert_eq!(behaviour(&[(User, "one <date>"), (User, "a reminder"), (Context, "two")]), Error);
        assert_eq!(behaviour(&[(System, "one"), (User, "a b")]), Reply);
    }

    #[test]
    fn an_answered_prompt_has_no_effect() {
        assert_eq!(behaviour(&[(User, "one"), (Assistant, "ok"), (User, "summarise")]), Reply);
        assert_eq!(behaviour(&[(User, "one"), (Tool, "{}")]), Reply);
        assert_eq!(behaviour(&[(User, "User: one\nAssistant: pwreply1z")]), Reply);
        assert_eq!(behaviour(&[(User, "one"), (User, "Summary: pwreply1z")]), Reply);
        assert_eq!(behaviour(&[(User, "Summary: pwreply1z\none")]), Error);
    }
}
