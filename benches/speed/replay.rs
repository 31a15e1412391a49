//! The baseline of the live rows: a run's sessions again, each in a fresh process that exits by itself.
//!
//! A driver does this, so that promptwire supplies the same environment and fake model. Only the driver's
//! own time counts.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::measure::{self, promptwire, timed};
use crate::rpc::Client;

pub const AS_DRIVER: &str = "--replay";
const HELD: &str = r#""behaviour":"hold""#;

/// A request as it was recorded.
#[derive(Clone)]
struct Call {
    method: String,
    params: Value,
    response: Value,
    /// What the model did with it, if it is a prompt.
    behaviour: Option<Value>,
}

/// Replays every transcript in the folder. Gives the number of processes and their time.
pub fn one_at_a_time(kept: &Path, agent: &str) -> (usize, Duration) {
    let host = tempfile::tempdir().unwrap();
    let transcripts: Vec<_> = fs::read_dir(kept).unwrap().map(|file| file.unwrap().path()).collect();
    let mut process_count = 0;
    for transcript in &transcripts {
        let connections = connections(transcript);
        // The steps only script the model.
        let cue = |call: &Call| {
            let text = &call.params["prompt"].as_array()?.last()?["text"];
            Some(json!({"turn": {"text": text, "model": call.behaviour.as_ref()?}}))
        };
        let cues = connections.iter().flatten().filter_map(cue);
        let steps: Value = [json!({"prompt": "No turn says this."})].into_iter().chain(cues).collect();
        let scenario = host.path().join(transcript.with_extension("yaml").file_name().unwrap());
        fs::write(scenario, json!({"instructions": {"append": "Never sent."}, "steps": steps}).to_string())
            .unwrap();
        process_count += connections.into_iter().flat_map(by_session).count();
    }
    let driver = [&measure::this_program().display().to_string(), AS_DRIVER, &kept.display().to_string()];
    let mut command =
        promptwire(host.path(), &["run", ".", "--jobs", "1", "--timeout", "300", "--agent", agent]);
    let output = command.args(["--client-command", &shlex::try_join(driver).unwrap()]).output().unwrap();
    let time = |transcript: &Path| match fs::read_to_string(transcript.with_extension("seconds")) {
        Ok(seconds) => Duration::from_secs_f64(seconds.parse().unwrap()),
        Err(_) => panic!("{transcript:?} was not replayed: {output:?}"),
    };
    assert!(process_count > 0);
    (process_count, transcripts.iter().map(|transcript| time(transcript)).sum())
}

/// The client's requests, by agent process.
fn connections(transcript: &Path) -> Vec<Vec<Call>> {
    let mut connections: Vec<Vec<Call>> = Vec::new();
    let mut by_id = HashMap::new();
    for line in fs::read_to_string(transcript).unwrap().lines() {
        let record: Value = serde_json::from_str(line).unwrap();
        connections.extend(record.get("start").map(|_| Vec::new()));
        let Some(calls) = connections.last_mut() else { continue };
        let (client, agent) = (&record["client"], &record["agent"]);
        if let (Some(method), Some(id)) = (client["method"].as_str(), client["id"].as_u64()) {
            by_id.insert(id, calls.len());
            let (method, params) = (method.into(), client["params"].clone());
            calls.push(Call { method, params, response: Value::Null, behaviour: None });
        } else if let (None, Some(id)) = (agent.get("method"), agent["id"].as_u64()) {
            calls[by_id[&id]].response = agent.clone();
        } else if let Some(behaviour) =
            record.pointer("/note/model/request/behaviour").filter(|it| *it != "reply")
        {
            calls.last_mut().unwrap().behaviour = Some(behaviour.clone());
        }
    }
    connections
}

/// One list of calls for each session. To spare the baseline, a fork stays with its parent, and a request
/// that opened no session shares a process with one that did.
fn by_session(mut calls: Vec<Call>) -> Vec<Vec<Call>> {
    let initialize = calls.remove(0);
    let mut processes = vec![vec![initialize.clone()]];
    let mut process_of: HashMap<String, usize> = HashMap::new();
    for call in calls {
        let [asked, given] =
            [&call.params, &call.response["result"]].map(|value| value["sessionId"].as_str());
        let known = asked.and_then(|id| process_of.get(id).copied());
        let opened = given.or(asked).filter(|_| call.response.get("error").is_none());
        if known.is_none() && opened.is_some() && !process_of.is_empty() {
            processes.push(vec![initialize.clone()]);
        }
        let process = known.unwrap_or(processes.len() - 1);
        process_of.extend(opened.map(|id| (id.to_owned(), process)));
        processes[process].push(call);
    }
    processes
}

pub fn drive(kept: &Path, plan: &Path) {
    let plan: Value = serde_json::from_slice(&fs::read(plan).unwrap()).unwrap();
    let [name, agent, cwd] = ["scenario", "agent", "cwd"].map(|key| plan[key].as_str().unwrap());
    let transcript = kept.join(name).with_extension("jsonl");
    let processes: Vec<_> = connections(&transcript).into_iter().flat_map(by_session).collect();
    let mut new_ids = HashMap::new();
    let (time, ()) = timed(|| {
        for calls in processes {
            let mut client = Client::spawn(&mut Command::new(agent));
            calls.into_iter().for_each(|call| repeat(&mut client, call, cwd, &mut new_ids));
            client.finish();
        }
    });
    fs::write(transcript.with_extension("seconds"), time.as_secs_f64().to_string()).unwrap();
}

/// The call has to end as it did before.
fn repeat(client: &mut Client, mut call: Call, cwd: &str, new_ids: &mut HashMap<String, Value>) {
    if let Some(id) = call.params["sessionId"].as_str().and_then(|id| new_ids.get(id)) {
        call.params["sessionId"] = id.clone();
    }
    call.params.get_mut("cwd").into_iter().for_each(|old| *old = cwd.into());
    let holds = || {
        fs::read_to_string(Path::new(cwd).with_file_name("transcript.jsonl")).unwrap().matches(HELD).count()
    };
    let holds_before = call.behaviour.is_some_and(|behaviour| behaviour == "hold").then(holds);
    client.start(&call.method, &call.params);
    if let Some(before) = holds_before {
        while holds() == before {
            std::thread::sleep(Duration::from_millis(10));
        }
        let params = json!({"sessionId": call.params["sessionId"]});
        client.send(&json!({"jsonrpc": "2.0", "method": "session/cancel", "params": params}));
    }
    let response = client.response();
    let ending =
        |response: &Value| [&response["error"]["code"], &response["result"]["stopReason"]].map(Value::clone);
    assert_eq!(ending(&response), ending(&call.response), "{}: {response}", call.method);
    if let Some(old) = call.response["result"]["sessionId"].as_str() {
        new_ids.insert(old.into(), response["result"]["sessionId"].clone());
    }
}
