//! A model on the loopback interface that says what a test tells it to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use serde_json::json;

/// Gives its URL. `answer` gets the body of each request, and gives the body of the response.
pub fn start(answer: impl Fn(&str) -> String + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = stream.unwrap();
            let body = answer(&read_body(&stream));
            let _ = write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        }
    });
    url
}

/// A response of the Anthropic Messages API.
pub fn saying(text: &str) -> String {
    json!({"content": [{"type": "text", "text": text}], "usage": {"input_tokens": 1}}).to_string()
}

/// Sends one request to the run's fake model, as an adapter would, and gives the body of the response.
pub fn send(fake_model: &str, request: &str) -> String {
    let address = fake_model.trim().strip_prefix("http://").filter(|rest| rest.starts_with("127.0.0.1:"));
    let mut stream = TcpStream::connect(address.unwrap()).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    read_body(&stream)
}

pub fn post(length: usize, body: &str) -> String {
    format!("POST /v1/messages HTTP/1.1\r\nhost: localhost\r\ncontent-length: {length}\r\n\r\n{body}")
}

fn read_body(stream: &TcpStream) -> String {
    let mut reader = BufReader::new(stream);
    let head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).last();
    let mut body = String::new();
    let _ = reader.take(length.unwrap_or(0)).read_to_string(&mut body);
    body
}
