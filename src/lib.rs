//! A conformance and regression harness for how system prompts travel over the Agent Client Protocol.

mod model;
mod proxy;
mod transcript;
