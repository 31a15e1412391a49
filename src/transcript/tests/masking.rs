//! In these cases `SECRET` marks what must go, and everything else must stay.

use serde_json::{Value, json};

use super::*;

fn expected(case: &str) -> String {
    case.replace("SECRET1234567890ab", "[masked]")
        .replace("SECRET1", "[masked]")
        .replace("SECRET", "[masked]")
}

pub(super) const MESSAGES: &[&str] = &[
    r#"{"mcpServers":[{"name":"db","env":[{"name":"A","value":"SECRET"},{"value":"SECRET","name":"B"}]}]}"#,
    r#"{"url":"https://SECRET@host/?a=1&api_key=SECRET","headers":[{"name":"X","value":"SECRET"}]}"#,
    r#"{"_meta":{"claudeCode":{"options":{"env":{"name":"SECRET","EMPTY":""},"model":"sonnet"}}}}"#,
    r#"{"method":"terminal/create","params":{"args":["--token","SECRET","-v"],"env":["A=SECRET"]}}"#,
    r#"{"params":{"methodId":"key","_meta":{"any":["SECRET"]}},"id":1,"method":"authenticate"}"#,
    r#"[{"method":"providers\/set","params":{"providerId":"p","baseUrl":"http://SECRET@h","headers":{"id":"SECRET"}}},{"params":{"a":"b"}}]"#,
    r#"{"\u0065nv" : [ {"n\u0061me":"A", "v\u0061lue":"SECRET"} ], "api\u004bey":"SECRET"}"#,
    r#"{"env":{"A":"SECRET"},"env":{"A":"SECRET"},"x-api-key":"SECRET","client_secret":"SECRET"}"#,
    r#"{"text":"\ud800é\n\ud83d\ude00 https:\/\/SECRET\u0040host \u0074oken=SECRET\tend"}"#,
    r#"{"text":"one\\n\ntwo \"password\": \"SECRET\"\nthree\nAuthorization: Bearer SECRET\\n"}"#,
    r#"{"error":{"message":"login failed for https://SECRET@host"}}"#,
    r#"{"args":["--config","{\"env\":{\"A\":\"SECRET\"}}"]}"#,
    r#"{"maxTokens":5,"max_tokens":"5","usage":{"input_tokens":3,"costPerToken":0.1},"progressToken":"p"}"#,
    r#"{"methodId":"api-key","authMethods":[{"id":"a"}],"auth":{"terminal":true},"key":"persona","author":"me"}"#,
    r#"{"properties":{"env":{"type":"object","description":"d"},"token":{"enum":["a"]}},"required":["token"]}"#,
    r#"{"properties":{"password":"SECRET"}}"#,
    r#"{"method":"auth/status_update","params":{"state":"none","_meta":{"api-key":{"provider":"p"}}}}"#,
];

pub(super) const TEXTS: &[&str] = &[
    "clone https://SECRET@example.com/a@b and postgres://SECRET@db",
    "Authorization: Bearer SECRET\nproxy-authorization:basic SECRET",
    "curl -H 'x-api-key: SECRET' 'https://h/?key=SECRET&page=2'",
    "export OPENAI_API_KEY=SECRET; STRIPE_KEY=\"SECRET\" run --password=SECRET --token SECRET1 -v",
    "{ apiKey: 'SECRET1', \"token\": \"SECRET\" } password: SECRET1",
    "Incorrect key: sk-SECRET1234567890ab.",
    "Reply with the token: CANARY-12345. The secret: be kind. Authorization: ask first.",
    "Write to me@example.com or see https://example.com/@me, task-1234567890123456789",
    "Set API_KEY=$KEY or --token <token>; pass --token to log in; if token == 1; max_tokens=5; sort_key=name",
];

#[test]
fn secrets_are_masked_by_their_place_and_nothing_else_changes() {
    for message in MESSAGES {
        assert_eq!(masked(message), expected(message));
    }
    assert_eq!(masked(r#"{"env":{"PIN":1234}}"#), r#"{"env":{"PIN":"[masked]"}}"#);
}

#[test]
fn secrets_are_masked_in_text() {
    for text in TEXTS {
        assert_eq!(mask::text(text), expected(text));
    }
    assert_eq!(mask::text("https://me:p@ss@host Cookie: a=1; b=2"), "https://[masked]@host Cookie: [masked]");
}

/// The search works in blocks, and looks at a text's two ends byte by byte.
#[test]
fn a_secret_is_masked_at_any_distance_from_either_end() {
    let shortest_key = ("sk-0123456789abcdef", "sk-[masked]".to_owned());
    for (text, masked) in TEXTS.iter().map(|text| (*text, expected(text))).chain([shortest_key]) {
        for (before, after) in (0..40).flat_map(|before| [0, 1, 17, 40].map(|after| (before, after))) {
            let padded = |text: &str| format!("{}{text}{}", "\n".repeat(before), "\n".repeat(after));
            assert_eq!(mask::text(&padded(text)), padded(&masked));
        }
    }
}

#[test]
fn instructions_are_masked_alike_wherever_they_are_embedded() {
    let wrappers = [
        ("", ""),
        ("<system>", "</system>"),
        ("System: ", " User: hi"),
        ("Token:\n", "\n@end"),
        ("\"", "\""),
    ];
    for text in TEXTS {
        for (before, after) in wrappers {
            let message = json!({ "text": format!("{before}{text}{after}") });
            let message: Value = serde_json::from_str(&masked(&message.to_string())).unwrap();
            assert_eq!(message["text"], format!("{before}{}{after}", mask::text(text)));
        }
    }
}

#[test]
fn secrets_are_masked_in_command_lines() {
    let lines = [
        "agent|--api-key|SECRET|--key=SECRET|--model|m|--max-tokens|5",
        "env|GITHUB_TOKEN=SECRET|MODE=fast|docker|-e|A=SECRET|--env=B=SECRET|-e|C",
        "remote|https://SECRET@host|--header|X-Team: SECRET|-u|SECRET",
        "agent|--no-auth|file|--auth|--verbose|--append-system-prompt|token=SECRET and be brief",
    ];
    for line in lines {
        let arguments: Vec<String> = line.replace("-u|", "-u|me:").split('|').map(String::from).collect();
        assert_eq!(mask::arguments(&arguments).join("|"), expected(line));
    }
    assert_eq!(mask::arguments(&["ghp_0123456789abcdef".to_owned()]), ["[masked]"]);
}

#[test]
fn a_secret_that_was_sent_is_masked_when_it_comes_back() {
    let connection = Connection::new();
    let mut transcript = connection.started(&["--token".to_owned(), "SECRET-argument".to_owned()]);
    transcript += Encoder::new(&connection, Side::Client).feed(b"{\"env\":{\"A\":\"SECRET-variable\"}}\n");
    transcript +=
        &connection.stderr("value: 'SECRET-variable', SECRET-argument\ngot {\"env\":{\"B\":\"SECRET\"}}");
    transcript += Encoder::new(&connection, Side::Agent).feed(b"using SECRET-variable\n");
    assert_eq!(transcript.matches("[masked]").count(), 6, "{transcript}");
    assert!(!transcript.contains("SECRET"));
}

#[test]
fn a_line_like_the_one_before_is_still_checked() {
    let update = |text: &str| format!(r#"{{"params":{{"text":{text}}}}}"#);
    for text in
        [r#""token=SECRET""#, r#""\u0074oken=SECRET""#, r#""","token":"SECRET""#, r#"{"token":"SECRET"}"#]
    {
        let mut masker = JsonMasker::default();
        assert_eq!(masker.mask(&update(r#""a""#)).unwrap(), update(r#""a""#));
        assert_eq!(masker.mask(&update(text)).unwrap(), expected(&update(text)));
        assert!(masker.mask(&update(r#""a"b""#)).is_err());
    }
}

/// With a quadratic search these would not finish.
#[test]
fn text_full_of_near_misses_is_left_alone() {
    for piece in ["token:", "password:", "--token", "://", "sk-", "cookie:", "\\", " :"] {
        let message = json!([piece.repeat(50_000)]).to_string();
        assert!(masked(&message) == message, "{piece}");
    }
}
