//! Scenario files as named tests. This binary is also the driver, which promptwire starts with a plan.

use std::path::Path;
use std::process::ExitCode;

use relay::Channel;
use serde_json::Value;

const AS_DRIVER: &str = "--drive";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().collect();
    if let [_, flag, plan] = &arguments[..]
        && flag == AS_DRIVER
    {
        drive(&serde_json::from_slice(&std::fs::read(plan).unwrap()).unwrap());
        return ExitCode::SUCCESS;
    }
    let this_program = std::env::current_exe().unwrap().display().to_string();
    promptwire::Harness::new("tests/scenarios")
        .client("tests/relay.yaml")
        .client_command([&this_program, AS_DRIVER])
        .run()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[tokio::main(flavor = "current_thread")]
async fn drive(plan: &Value) {
    for steps in plan["steps"].as_array().unwrap().split(|step| step["do"] == "restart") {
        let work = async |relay: &mut relay::Relay| {
            let mut session = None;
            for step in steps {
                match text(&step["do"]) {
                    // The relay keeps nothing across a restart, and so reopens by starting afresh.
                    "new" | "reopen" => session = Some(relay.open(&channel(plan, step)).await?),
                    "prompt" => {
                        let said = relay.say(session.as_mut().unwrap(), text(&step["text"])).await;
                        said.or_else(|error| if step["may_fail"] == true { Ok(()) } else { Err(error) })?
                    }
                    other => panic!("the relay does not claim `{other}`"),
                }
            }
            Ok(())
        };
        relay::connect(Path::new(text(&plan["agent"])), work).await.unwrap();
    }
}

fn channel(plan: &Value, step: &Value) -> Channel {
    let sections = step["instructions"]["sections"].as_array().into_iter().flatten();
    Channel {
        name: text(&step["session"]).into(),
        folder: text(&plan["cwd"]).into(),
        instructions: sections.map(|section| text(&section["text"]).into()).collect(),
    }
}
