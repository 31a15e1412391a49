"""Drives PyPI's acp-client as its docstrings suggest: one Agent per session, the prompt in `meta`,
and `session` to carry on after a restart."""

import asyncio
import json
import sys
from pathlib import Path

from acp_client import Agent, AgentError

plan = json.loads(Path(sys.argv[1]).read_bytes())


def meta(instructions):
    result = dict(plan["meta"])
    if plan["options"]:
        result["claudeCode"] = {"options": plan["options"]}
    if instructions and (instructions["replace"] or instructions["append"]).strip():
        result["systemPrompt"] = instructions["replace"] or {"append": instructions["append"]}
    return result or None


async def main():
    agents, ids = {}, {}
    for step in [*plan["steps"], {"do": "restart"}]:
        name = step.get("session")
        match step["do"]:
            case "new" | "reopen" | "load":
                earlier = None if step["do"] == "new" else ids[name]
                agents[name] = Agent([plan["agent"]], Path(plan["cwd"]), meta(step["instructions"]), session=earlier)
                await agents[name].start()
                ids[name] = agents[name].session
            case "prompt":
                try:
                    await agents[name].ask(step["text"])
                except AgentError:
                    if not step["may_fail"]:
                        raise
            case "restart":
                for agent in agents.values():
                    await agent.stop()
            case other:
                raise NotImplementedError(other)


asyncio.run(main())
