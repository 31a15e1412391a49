"""A promptwire driver on the official Python SDK: `python driver.py PLAN`.

It speaks protocol v1. Instructions go in the systemPrompt field where the agent advertises it, and
otherwise in the user turn, once. binding.yaml lists what it does not claim.
"""

import asyncio
import json
import sys
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

import acp
from acp import schema


class Refusal(Exception):
    """binding.yaml states these messages."""


@dataclass
class Session:
    id: str
    inline: list[str]  # the sections that have to go in the user turn
    delivered: bool = False


def blocks(texts):
    return [schema.TextContentBlock(type="text", text=text) for text in texts]


class Callbacks:
    async def request_permission(self, **_):
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    async def session_update(self, **_):
        pass


class Driver:
    def __init__(self, plan):
        self.plan = plan
        self.sessions = {}
        self.process = AsyncExitStack()
        self.agent = None

    async def run(self):
        async with self.process:
            for step in self.plan["steps"]:
                match step["do"]:
                    case "ensure" if step["session"] in self.sessions:
                        pass
                    case "new" | "ensure" | "reopen" | "load" | "resume":
                        await self.open(step)
                    case "prompt":
                        await self.prompt(step)
                    case "parallel":
                        await asyncio.gather(*map(self.prompt, step["prompts"]))
                    case "restart":
                        await self.process.aclose()
                        self.agent = None
                    case other:
                        raise NotImplementedError(other)

    async def connect(self):
        spawn = acp.spawn_agent_process(Callbacks(), self.plan["agent"], use_unstable_protocol=True)
        self.agent, _ = await self.process.enter_async_context(spawn)
        hello = await self.agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        if hello.protocol_version != acp.PROTOCOL_VERSION:
            raise ConnectionError(f"the agent speaks protocol version {hello.protocol_version}")
        self.capabilities = hello.agent_capabilities or schema.AgentCapabilities()

    async def open(self, step):
        given = step["instructions"] or {"append": None, "replace": None, "sections": []}
        if given["append"] is not None and given["replace"] is not None:
            raise Refusal("cannot both append and replace")
        if self.agent is None:
            await self.connect()

        texts = [section["text"] for section in given["sections"] if section["text"].strip()]
        offers = self.capabilities.session_capabilities or schema.SessionCapabilities()
        field = offers.system_prompt
        mode = "append" if given["replace"] is None else "override"
        if texts and mode == "override" and not (field and field.mode and field.mode.override):
            raise Refusal("the agent cannot replace its prompt")
        # The SDK puts unknown keyword arguments in _meta.
        params = {"cwd": self.plan["cwd"], "mcp_servers": [], **self.plan["meta"]}
        if texts and field:
            params["system_prompt"] = schema.SystemPrompt(mode=mode, content=blocks(texts))
        inline = [] if field else texts

        how = step["do"]
        if how == "reopen":
            how = "resume" if offers.resume else "load" if self.capabilities.load_session else "new"
        if how in ("load", "resume"):
            earlier = self.sessions[step["session"]]
            reopen = self.agent.load_session if how == "load" else self.agent.resume_session
            try:
                # The same params as for a new session: an agent need not have stored the prompt.
                await reopen(session_id=earlier.id, **params)
                earlier.delivered &= earlier.inline == inline
                earlier.inline = inline
                return
            except acp.RequestError:
                if step["do"] != "reopen":
                    raise
        opened = await self.agent.new_session(**params)
        self.sessions[step["session"]] = Session(opened.session_id, inline)

    async def prompt(self, step):
        session = self.sessions[step["session"]]
        # Text ahead of a slash command would keep it from firing.
        due = not session.delivered and not step["command"]
        texts = [*(session.inline if due else []), step["text"]]
        turn = asyncio.create_task(self.agent.prompt(session_id=session.id, prompt=blocks(texts)))
        while step["cancel"] and not (await asyncio.wait([turn], timeout=0.5))[0]:
            await self.agent.cancel(session_id=session.id)
        try:
            await turn
        except (acp.RequestError, ConnectionError):
            if step["may_fail"]:
                return
            raise
        # Only a finished turn delivers, and a compaction summarises user turns away.
        session.delivered |= due and not step["cancel"]
        session.delivered &= not step["compacts"]


try:
    asyncio.run(Driver(json.loads(Path(sys.argv[1]).read_bytes())).run())
except Refusal as refusal:
    print(refusal, file=sys.stderr)
    sys.exit(2)
