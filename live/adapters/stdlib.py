"""An adapter on nothing but Python's standard library, for the Chat Completions API."""

import json
import os
import sys
import urllib.request

sessions = []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def complete(messages):
    body = json.dumps({"model": "any", "messages": messages}).encode()
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    with urllib.request.urlopen(urllib.request.Request(url, body, {"Content-Type": "application/json"})) as reply:
        return json.load(reply)["choices"][0]["message"]["content"]


def handle(method, params):
    if method == "initialize":
        return {"protocolVersion": 1, "agentCapabilities": {"sessionCapabilities": {"systemPrompt": {}}}}
    if method == "session/new":
        given = [] if "--drop" in sys.argv else params.get("systemPrompt", {}).get("content", [])
        sessions.append([{"role": "system", "content": block["text"]} for block in given])
        return {"sessionId": str(len(sessions) - 1)}
    messages = sessions[int(params["sessionId"])]
    messages += [{"role": "user", "content": block["text"]} for block in params["prompt"]]
    text = complete(messages)
    messages.append({"role": "assistant", "content": text})
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
    send(method="session/update", params={"sessionId": params["sessionId"], "update": update})
    return {"stopReason": "end_turn"}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        send(id=request["id"], result=handle(request["method"], request["params"]))
