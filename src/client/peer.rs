//! One connection to an agent, from the client's side. It grants no permission and runs no command.

use std::collections::HashMap;
use std::io::{self, Read};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use serde_json::{Value, json};

use super::{Deadline, Halt};
use crate::acp::{self, Handshake, RpcError, TurnState};
use crate::catalog::carrier::Carrier;
use crate::catalog::instructions::Mode;
use crate::catalog::profile::{Profile, Protocol, Reopening};
use crate::stage::Stage;
use crate::transcript::Exit;
use crate::{json, wire};

/// Enough to keep both ends busy, and little enough that a flood meets back-pressure.
const EVENTS_QUEUED: usize = 64;

pub(crate) type Reply = Result<Value, RpcError>;

enum Event {
    Message(Value),
    ModelHolds,
    Closed,
}

/// Instructions on one session-level carrier.
pub(crate) struct Delivery<'a> {
    pub carrier: &'a Carrier,
    pub mode: Mode,
    pub texts: Vec<&'a str>,
}

pub(crate) struct Opened {
    pub id: String,
    pub result: Value,
    /// Why an extension method did not take its instructions.
    pub method_refused: Option<RpcError>,
}

/// A turn that has been sent.
pub(crate) struct Running {
    request: u64,
    session: String,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Ended {
    Done,
    Cancelled,
    Failed(RpcError),
}

pub(crate) struct Peer<'a> {
    pub handshake: Handshake,
    stage: &'a Stage,
    recorder: Child,
    outgoing: Sender<Value>,
    events: Receiver<Event>,
    next_id: u64,
    replies: HashMap<u64, Reply>,
    /// By session: the state of its v2 turn, and the idle update that ended it.
    turns: HashMap<String, (TurnState, Option<Value>)>,
    model_holds: bool,
    /// Sessions whose history the agent says it has compacted.
    pub compacted: Vec<String>,
    /// The slash commands that the agent has listed.
    pub commands: Vec<String>,
    pub closed: bool,
}

impl<'a> Peer<'a> {
    /// Starts the agent, shakes hands, and logs in if the profile says how.
    pub(crate) fn connect(stage: &'a Stage, profile: &Profile) -> Result<Self, Halt> {
        let mut peer = Self::spawn(stage)
            .map_err(|error| Halt::Trouble(format!("cannot start the recorder: {error}")))?;
        let info = json!({"name": "promptwire", "version": env!("CARGO_PKG_VERSION")});
        let params = match profile.protocol {
            Protocol::V1 => json!({"protocolVersion": 1, "clientInfo": info, "clientCapabilities": {}}),
            Protocol::V2 => json!({"protocolVersion": 2, "info": info, "capabilities": {}}),
        };
        peer.handshake = Handshake(peer.require("initialize", params)?);
        if let Some(id) = &profile.launch.authenticate {
            peer.require(if peer.is_v2() { "auth/login" } else { "authenticate" }, json!({"methodId": id}))?;
        }
        Ok(peer)
    }

    fn spawn(stage: &'a Stage) -> io::Result<Self> {
        // The recorder puts the agent's stderr in the transcript.
        let mut recorder = stage
            .agent_command()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (mut input, output) =
            recorder.stdin.take().zip(recorder.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let (outgoing, to_send) = mpsc::channel::<Value>();
        let (report, events) = mpsc::sync_channel(EVENTS_QUEUED);
        // Both on threads, so that an agent which never reads or never stops meets the deadline like any other.
        thread::Builder::new()
            .spawn(move || to_send.iter().try_for_each(|message| wire::send(&mut input, &message)))?;
        let report_hold = report.clone();
        stage.on_hold(move || drop(report_hold.try_send(Event::ModelHolds)));
        thread::Builder::new().spawn(move || listen(output, &report))?;
        let (handshake, replies, turns, compacted, commands) = Default::default();
        Ok(Self {
            handshake,
            stage,
            recorder,
            outgoing,
            events,
            next_id: 0,
            replies,
            turns,
            model_holds: false,
            compacted,
            commands,
            closed: false,
        })
    }

    pub(crate) fn is_v2(&self) -> bool {
        self.handshake.protocol() == Protocol::V2
    }

    /// A write that fails shows as the end of the agent's output.
    fn send(&self, message: Value) {
        let _ = self.outgoing.send(message);
    }

    fn start(&mut self, method: &str, params: Value) -> u64 {
        self.send(acp::call(Some(self.next_id), method, params));
        self.next_id += 1;
        self.next_id - 1
    }

    pub(crate) fn call(&mut self, method: &str, params: Value) -> Result<Reply, Halt> {
        let id = self.start(method, params);
        self.wait(&format!("the answer to {method}"), |peer| peer.replies.remove(&id))
    }

    /// A call that the case cannot go on without.
    pub(crate) fn require(&mut self, method: &str, params: Value) -> Result<Value, Halt> {
        self.call(method, params)?.map_err(|error| refused(method, &error))
    }

    /// Opens a session, or reopens the one with this id, with `params` to start from.
    pub(crate) fn open(
        &mut self,
        reopen: Option<(Reopening, &str)>,
        mut params: Value,
        deliveries: &[Delivery<'_>],
    ) -> Result<Result<Opened, RpcError>, Halt> {
        params["cwd"] = self.stage.workspace.to_string_lossy().into();
        params["mcpServers"] = json!([]);
        if let Some((_, id)) = reopen {
            params["sessionId"] = id.into();
        }
        for delivery in deliveries.iter().filter(|delivery| delivery.carrier.method.is_none()) {
            delivery.carrier.write(&mut params, delivery.mode, &delivery.texts);
        }
        let method = reopen.map_or(acp::NEW_SESSION, |(how, _)| how.method());
        let result = match self.call(method, params)? {
            Ok(result) => result,
            Err(error) => return Ok(Err(error)),
        };
        let id = match reopen {
            Some((Reopening::Load | Reopening::Resume, id)) => Some(id),
            _ => result["sessionId"].as_str(),
        };
        let id =
            id.ok_or_else(|| Halt::Trouble(format!("the answer to {method} has no sessionId")))?.to_owned();
        self.commands.extend(acp::command_names(&result));
        let mut method_refused = None;
        for delivery in deliveries {
            if let Some(method) = &delivery.carrier.method {
                let mut params = json!({"sessionId": id});
                delivery.carrier.write(&mut params, delivery.mode, &delivery.texts);
                method_refused = self.call(method, params)?.err();
            }
        }
        Ok(Ok(Opened { id, result, method_refused }))
    }

    pub(crate) fn switch_model(&mut self, session: &str, option: &mut acp::ModelOption) -> Result<(), Halt> {
        let other = option.values.iter().rfind(|value| **value != option.current);
        option.current = other.ok_or_else(|| Halt::Skip("the agent offers no second model".into()))?.clone();
        let mut params = json!({"sessionId": session, "configId": option.id, "value": option.current});
        if self.is_v2() {
            params["type"] = "id".into();
        }
        self.require(acp::SET_OPTION, params).map(drop)
    }

    pub(crate) fn start_turn(&mut self, session: &str, texts: &[&str]) -> Running {
        self.turns.insert(session.into(), Default::default());
        self.model_holds = false;
        let prompt: Value = texts.iter().map(|text| acp::text_block(text)).collect();
        Running {
            request: self.start(acp::PROMPT, json!({"sessionId": session, "prompt": prompt})),
            session: session.into(),
        }
    }

    /// Cancels once the turn has reached the model, so that there is something to cancel.
    pub(crate) fn cancel(&mut self, turn: &Running) -> Result<(), Halt> {
        self.wait("the turn to reach the model", |peer| {
            (peer.model_holds || peer.ended(turn).is_some()).then_some(())
        })?;
        self.send(acp::call(None, acp::CANCEL, json!({"sessionId": turn.session})));
        Ok(())
    }

    pub(crate) fn finish_turn(&mut self, turn: &Running) -> Result<Ended, Halt> {
        let ended = self.wait("the end of the turn", |peer| peer.ended(turn));
        self.replies.remove(&turn.request);
        ended
    }

    fn ended(&self, turn: &Running) -> Option<Ended> {
        let last_word = match self.replies.get(&turn.request)? {
            Err(error) => return Some(Ended::Failed(error.clone())),
            Ok(_) if self.is_v2() => self.turns.get(&turn.session)?.1.as_ref()?,
            Ok(result) => result,
        };
        Some(match last_word["stopReason"].as_str() {
            Some("cancelled") => Ended::Cancelled,
            Some("error") => Ended::Failed(RpcError::read(&last_word["error"])),
            _ => Ended::Done,
        })
    }

    fn wait<T>(
        &mut self,
        awaited: &str,
        mut is_there: impl FnMut(&mut Self) -> Option<T>,
    ) -> Result<T, Halt> {
        let mut deadline = Deadline::new(self.stage, 1);
        loop {
            if let Some(found) = is_there(self) {
                return Ok(found);
            }
            match if self.closed { None } else { deadline.next(&self.events, awaited)? } {
                Some(Event::Message(message)) => self.receive(message),
                Some(Event::ModelHolds) => self.model_holds = true,
                Some(Event::Closed) | None => return Err(self.gone(awaited)),
            }
        }
    }

    fn gone(&mut self, awaited: &str) -> Halt {
        self.closed = true;
        // Its output can end a moment before it does, or long before.
        self.stage.restart_agents();
        let status = self.recorder.wait().ok();
        let how = status.map(|status| format!(" with {}", Exit::from(status))).unwrap_or_default();
        Halt::Trouble(format!("the agent ended{how} before {awaited}"))
    }

    fn receive(&mut self, mut message: Value) {
        match (message["method"].as_str(), message.get("id")) {
            (Some(method), Some(id)) => self.send(acp::response(id, decline(method, &message["params"]))),
            (Some(acp::UPDATE), None) => self.update(&message["params"]),
            (None, Some(id)) => {
                let Some(id) = id.as_u64().filter(|id| *id < self.next_id) else { return };
                if !message["error"].is_null() {
                    self.replies.insert(id, Err(RpcError::read(&message["error"])));
                } else if let Some(result) = message.get_mut("result") {
                    self.replies.insert(id, Ok(result.take()));
                }
            }
            _ => {}
        }
    }

    fn update(&mut self, params: &Value) {
        let (session, update) = (params["sessionId"].as_str().unwrap_or_default(), &params["update"]);
        self.commands.extend(acp::command_names(update));
        if update["sessionUpdate"] == "compaction_update" && update["status"] == "completed" {
            self.compacted.push(session.into());
        }
        if let Some((state, end)) =
            self.turns.get_mut(session).filter(|_| update["sessionUpdate"] == "state_update")
            && state.stop_reason(update).is_some()
        {
            end.get_or_insert(update.clone());
        }
    }

    /// Closes the agent's input and ends it, leaving it time to store its sessions.
    pub(crate) fn shut_down(mut self) {
        self.outgoing = mpsc::channel().0;
        // One that exits by itself has stored all that it will.
        let deadline = std::time::Instant::now() + self.stage.time_to_save;
        let next =
            || self.events.recv_timeout(deadline.checked_duration_since(std::time::Instant::now())?).ok();
        let _ = std::iter::from_fn(next).find(|event| matches!(event, Event::Closed));
        // What it still says must not hold it up.
        self.events = mpsc::channel().1;
        self.stage.restart_agents();
    }
}

impl Drop for Peer<'_> {
    fn drop(&mut self) {
        self.stage.kill_agents();
        let _ = self.recorder.kill();
        let _ = self.recorder.wait();
    }
}

fn listen(mut output: impl Read, report: &mpsc::SyncSender<Event>) {
    let hung_up = |_| io::Error::from(io::ErrorKind::BrokenPipe);
    let _ = wire::each_message(&mut output, |message| report.send(Event::Message(message)).map_err(hung_up));
    let _ = report.send(Event::Closed);
    let _ = io::copy(&mut output, &mut io::sink());
}

pub(crate) fn refused(method: &str, error: &RpcError) -> Halt {
    Halt::Trouble(format!("the agent answered {method} with {error}"))
}

fn decline(method: &str, params: &Value) -> Reply {
    if method != acp::REQUEST_PERMISSION {
        return Err(RpcError::new(acp::METHOD_NOT_FOUND, "Method not found"));
    }
    let outcome = match json::items(&params["options"]).iter().find(|option| option["kind"] == "reject_once")
    {
        Some(option) => json!({"outcome": "selected", "optionId": option["optionId"]}),
        None => json!({"outcome": "cancelled"}),
    };
    Ok(json!({"outcome": outcome}))
}
