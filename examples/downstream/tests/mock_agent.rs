//! Ordinary tests: the relay's own code talks to a mock, and promptwire judges the recording.

use promptwire::{Filter, Instructions, Judgement, MockAgent, Recording};
use relay::Channel;
use serde_json::json;

const RELEASES: &str = "No release goes out on a Friday.";
const SUPPORT: &str = "Never promise a date to a customer.";

/// Two turns in a new process. Gives the session's id.
async fn chat(agent: &MockAgent, name: &str, rule: &str) -> String {
    let channel = Channel { name: name.into(), folder: "/srv/team".into(), instructions: vec![rule.into()] };
    let work = async |relay: &mut relay::Relay| {
        let mut session = relay.open(&channel).await?;
        relay.say(&mut session, "What is left before the release?").await?;
        relay.say(&mut session, "And who is on call?").await?;
        Ok(session.id.to_string())
    };
    relay::connect(agent.command(), work).await.unwrap()
}

fn context(mode: Instructions, rule: &str) -> Instructions {
    mode.section("base", relay::BASE).section("team", rule)
}

#[track_caller]
fn passed(recording: Recording<'_>) -> Judgement {
    let judgement = recording.filter(Filter::HexIds).filter(Filter::Timestamps).judge().unwrap();
    judgement.assert_passed();
    judgement
}

fn one_chat(agent: &MockAgent, mode: Instructions) -> Judgement {
    tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap()
        .block_on(chat(agent, "releases", RELEASES));
    passed(agent.recording().instructions(context(mode, RELEASES)))
}

#[test]
fn claude_gets_the_context_beside_the_session_title() {
    let agent = MockAgent::start("claude").unwrap();
    insta::assert_snapshot!(one_chat(&agent, Instructions::append()).snapshot());
}

#[test]
fn a_capability_that_is_a_string_does_not_count() {
    let capability = json!({"_meta": {"capabilities": {"persistentSystemPrompt": "true"}}});
    let agent = MockAgent::builder("plain").initialize(capability).start().unwrap();
    insta::assert_snapshot!(one_chat(&agent, Instructions::append()).snapshot());
}

#[test]
fn an_agent_that_says_version_2_gets_a_bare_string() {
    let agent = MockAgent::start("buzz-agent").unwrap();
    assert!(one_chat(&agent, Instructions::replace()).requests("session/new")[0]["systemPrompt"].is_string());
}

#[tokio::test]
async fn two_processes_at_once_keep_their_channels_apart() {
    let agent = MockAgent::start("persistent").unwrap();
    let (releases, support) =
        tokio::join!(chat(&agent, "releases", RELEASES), chat(&agent, "support", SUPPORT));
    let recording = agent
        .recording()
        .session_instructions(releases, context(Instructions::append(), RELEASES))
        .session_instructions(support, context(Instructions::append(), SUPPORT));
    insta::assert_snapshot!(passed(recording).snapshot());
}
