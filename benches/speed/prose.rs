//! Seeded text and updates, with the escapes, accents and near-secrets of real traffic.

use serde_json::{Value, json};

const WORDS: &str = "the the the a a of of to to and and in is it that for with as on this be not or if when \
    file test build error value change function returns should because module request session before after \
    every which branch config parser output user's token key secret header task-list café naïve 日本語 → \
    `Vec<String>` src/main.rs \"quoted\" C:\\Users\\dev https://example.com/docs?page=2 let x = y; fn() {} \
    Result::Ok(()) - 1. ## note: self.items[0] retry(3), 404";

pub struct Prose {
    state: u64,
    words: Vec<&'static str>,
}

impl Prose {
    pub fn new(seed: u64) -> Self {
        Self { state: seed, words: WORDS.split(' ').collect() }
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.state =
            self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % end
    }

    /// At least this many bytes, with no white space at either end.
    pub fn text(&mut self, bytes: usize) -> String {
        let mut text = String::new();
        loop {
            let (word, gap) = (self.below(self.words.len()), self.below(30));
            text += self.words[word];
            if text.len() >= bytes {
                return text;
            }
            text += ["\n", "\n\t", ". ", ", "].get(gap).unwrap_or(&" ");
        }
    }

    /// Between `least` and twenty times that, and mostly short.
    pub fn varied(&mut self, least: usize) -> String {
        let spread = self.below(19 * least) + 1;
        let bytes = least + self.below(spread);
        self.text(bytes)
    }

    /// A few words of a streamed reply.
    pub fn chunk(&mut self) -> Value {
        json!({"sessionUpdate": "agent_message_chunk", "content": block(&self.varied(4))})
    }

    /// Mostly chunks by count; tool results and diffs make up about half of the bytes.
    pub fn update(&mut self) -> Value {
        let call = format!("call_{:08x}", self.below(1 << 30));
        let result = |content| json!({"sessionUpdate": "tool_call_update", "toolCallId": call, "status": "completed", "content": [content]});
        match self.below(100) {
            0..70 => self.chunk(),
            70..86 => json!({"sessionUpdate": "agent_thought_chunk", "content": block(&self.varied(10))}),
            86..91 => {
                json!({"sessionUpdate": "tool_call", "toolCallId": call, "title": self.varied(8), "kind": "read",
                "status": "pending", "rawInput": {"path": "/repo/src/main.rs", "limit": self.below(2000)}})
            }
            91..95 => result(json!({"type": "content", "content": block(&self.varied(700))})),
            95 => result(json!({"type": "diff", "path": "/repo/src/lib.rs", "oldText": self.varied(400),
                "newText": self.varied(400)})),
            96 => json!({"sessionUpdate": "plan",
                "entries": [{"content": self.varied(20), "priority": "high", "status": "pending"}]}),
            _ => json!({"sessionUpdate": "usage_update", "used": self.below(100_000), "size": 200_000}),
        }
    }
}

pub fn block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}
