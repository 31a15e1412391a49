//! A promptwire driver on the official Rust SDK: `driver PLAN`.
//!
//! It speaks protocol v1. Instructions go in the systemPrompt field where the agent advertises it, and
//! otherwise in the user turn, once. binding.yaml lists what it does not claim.

use std::collections::HashMap;
use std::path::PathBuf;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::{ConnectionTo, schema as acp};
use agent_client_protocol::{AcpAgent, AcpAgentConfig, Agent, Client, Result, on_receive_request};
use serde::Deserialize;

#[derive(Deserialize)]
struct Plan {
    agent: PathBuf,
    cwd: PathBuf,
    meta: acp::Meta,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "lowercase")]
enum Step {
    New(Open),
    Ensure(Open),
    Reopen(Open),
    Load(Open),
    Resume(Open),
    Prompt(Prompt),
    Restart,
}

#[derive(Deserialize)]
struct Open {
    session: String,
    instructions: Option<Instructions>,
}

#[derive(Clone, Default, Deserialize)]
struct Instructions {
    append: Option<String>,
    replace: Option<String>,
    sections: Vec<acp::TextContent>,
}

#[derive(Deserialize)]
struct Prompt {
    session: String,
    text: String,
    command: bool,
    compacts: bool,
    may_fail: bool,
}

struct Session {
    id: acp::SessionId,
    /// The sections that have to go in the user turn.
    inline: Vec<acp::ContentBlock>,
    delivered: bool,
}

struct Driver<'a> {
    plan: &'a Plan,
    sessions: &'a mut HashMap<String, Session>,
    agent: ConnectionTo<Agent>,
    capabilities: acp::AgentCapabilities,
}

/// binding.yaml states these messages.
fn refuse(message: &str) -> ! {
    eprintln!("{message}");
    std::process::exit(2)
}

impl Driver<'_> {
    async fn open(&mut self, step: &Step, open: &Open) -> Result<()> {
        let given = open.instructions.clone().unwrap_or_default();
        let sections = given.sections.into_iter().filter(|section| !section.text.trim().is_empty());
        let blocks: Vec<_> = sections.map(acp::ContentBlock::Text).collect();
        let offers = &self.capabilities.session_capabilities;
        let (field, inline) = match (&offers.system_prompt, given.replace) {
            _ if blocks.is_empty() => (None, blocks),
            (None, None) => (None, blocks),
            (Some(_), None) => (Some(acp::SystemPrompt::new(blocks)), Vec::new()),
            (Some(offer), _) if offer.mode.as_ref().is_some_and(|mode| mode.override_.is_some()) => {
                (Some(acp::SystemPrompt::new(blocks).mode(acp::SystemPromptMode::Override)), Vec::new())
            }
            _ => refuse("the agent cannot replace its prompt"),
        };
        let (cwd, meta) = (&self.plan.cwd, Some(self.plan.meta.clone()).filter(|meta| !meta.is_empty()));

        let is_free = matches!(step, Step::Reopen(_));
        let resumes = matches!(step, Step::Resume(_)) || is_free && offers.resume.is_some();
        let loads = matches!(step, Step::Load(_)) || is_free && self.capabilities.load_session;
        if let Some(earlier) = self.sessions.get_mut(&open.session).filter(|_| resumes || loads) {
            // The same params as for a new session: an agent need not have stored the prompt.
            let (id, field, meta) = (earlier.id.clone(), field.clone(), meta.clone());
            let reopened = if resumes {
                let request = acp::ResumeSessionRequest::new(id, cwd).system_prompt(field).meta(meta);
                self.agent.send_request(request).block_task().await.map(drop)
            } else {
                let request = acp::LoadSessionRequest::new(id, cwd).system_prompt(field).meta(meta);
                self.agent.send_request(request).block_task().await.map(drop)
            };
            if reopened.is_ok() || !is_free {
                earlier.delivered &= earlier.inline == inline;
                earlier.inline = inline;
                return reopened;
            }
        }
        let request = acp::NewSessionRequest::new(cwd).system_prompt(field).meta(meta);
        let id = self.agent.send_request(request).block_task().await?.session_id;
        self.sessions.insert(open.session.clone(), Session { id, inline, delivered: false });
        Ok(())
    }

    async fn prompt(&mut self, step: &Prompt) -> Result<()> {
        let session = self.sessions.get_mut(&step.session).expect("the plan opens a session first");
        // Text ahead of a slash command would keep it from firing.
        let due = !session.delivered && !step.command;
        let mut blocks = if due { session.inline.clone() } else { Vec::new() };
        blocks.push(step.text.as_str().into());
        let request = acp::PromptRequest::new(session.id.clone(), blocks);
        match self.agent.send_request(request).block_task().await {
            // Only a finished turn delivers, and a compaction summarises user turns away.
            Ok(_) => session.delivered = (session.delivered || due) && !step.compacts,
            Err(_) if step.may_fail => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// Runs the steps that one agent process serves.
async fn serve(plan: &Plan, steps: &[Step], sessions: &mut HashMap<String, Session>) -> Result<()> {
    let client = Client.v1().on_receive_request(
        async |_: acp::RequestPermissionRequest, responder, _| {
            responder.respond(acp::RequestPermissionResponse::new(acp::RequestPermissionOutcome::Cancelled))
        },
        on_receive_request!(),
    );
    let work = async |agent: ConnectionTo<Agent>| {
        let hello = agent.send_request(acp::InitializeRequest::new(ProtocolVersion::V1)).block_task().await?;
        let mut driver = Driver { plan, sessions, agent, capabilities: hello.agent_capabilities };
        for step in steps {
            match (step, step.opening()) {
                (Step::Prompt(prompt), _) => driver.prompt(prompt).await?,
                (Step::Ensure(open), _) if driver.sessions.contains_key(&open.session) => {}
                (_, Some(open)) => driver.open(step, open).await?,
                (_, None) => {}
            }
        }
        Ok(())
    };
    let served = client.connect_with(AcpAgent::new(AcpAgentConfig::new(&plan.agent)), work).await;
    // The SDK reports the agent's death as an error of the whole connection.
    served.or_else(|error| match steps.last() {
        Some(Step::Prompt(Prompt { may_fail: true, .. })) => Ok(()),
        _ => Err(error),
    })
}

impl Step {
    fn opening(&self) -> Option<&Open> {
        match self {
            Self::New(open) | Self::Ensure(open) | Self::Reopen(open) => Some(open),
            Self::Load(open) | Self::Resume(open) => Some(open),
            Self::Prompt(_) | Self::Restart => None,
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: driver PLAN")?;
    let plan: Plan = serde_json::from_slice(&std::fs::read(path)?)?;
    let mut given = plan.steps.iter().filter_map(|step| step.opening()?.instructions.as_ref());
    if given.any(|given| given.append.is_some() && given.replace.is_some()) {
        refuse("cannot both append and replace");
    }
    let mut sessions = HashMap::new();
    for steps in plan.steps.split(|step| matches!(step, Step::Restart)) {
        serve(&plan, steps, &mut sessions).await?;
    }
    Ok(())
}
