description: The acpx command-line client
command: [acpx]
install: npm install -g acpx
arguments: [--agent, "{agent_command}", --cwd, "{cwd}", --deny-all]
modes:
  append: ["--append-system-prompt={text}"]
  replace: ["--system-prompt={text}"]
options:
  model: [--model, "{value}"]
  maxTurns: [--max-turns, "{value}"]
steps:
  once: ["{instructions}", "{options}", exec, --, "{text}"]
  new: ["{instructions}", "{options}", sessions, new, --name, "{session}"]
  ensure: ["{instructions}", "{options}", sessions, ensure, --name, "{session}"]
  prompt: [prompt, --session, "{session}", --, "{text}"]
  cleanup: [sessions, close, "{session}"]
# acpx ignores TMPDIR, and leaves a folder for its sockets in /tmp, named by a hash of HOME.
finally:
  - node
  - --eval
  - |
    const hash = require("crypto").hash("sha256", os.homedir()).slice(0, 10);
    fs.rmSync(`/tmp/acpx-${hash}`, { recursive: true, force: true });
# The turn is over, and a permission was denied in it.
succeeds_with: [5]
refusals:
  conflict: { status: 2, stderr: Use only one of --system-prompt or --append-system-prompt }
  blank: { status: 2, stderr: must not be empty }
