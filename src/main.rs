//! The `promptwire` command.

fn main() {}
