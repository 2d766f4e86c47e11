// How the mod runs agent-media-hook. hook/claude/mod.c answers its requests.

/** @import { Engine } from "./api.js" */
/** @import { Reply, Request } from "../shared/protocol.js" */

// `agent-media install` fills this in: with a path for one user, or the bare name for a project.
// The marketplace's copy keeps the placeholder.
/** @type {string} */
const INSTALLED_AS = "@AGENT_MEDIA_HOOK@";
const PROGRAM = "agent-media-hook";
const LAUNCHER = ["sh", "-c", 'PATH="$PATH:$HOME/.local/bin" exec "$@"', "sh"];
const NOT_FOUND = 127;

/**
 * @param {Engine} $
 * @param {Request} request
 * @param {string[]} flags
 * @returns {Promise<Reply>}
 */
export async function ask($, request, ...flags) {
  const input = JSON.stringify({
    ...request,
    session: await $.session.id(),
    cwd: await $.session.cwd(),
    transcript: (await $.session.info()).transcriptPath,
  });
  const argv = [...launch(PROGRAM), "--host", "claude-code", "--plugin", ...flags];
  // Unlike $.process.run, this has no limit on the output, which may hold an expanded image.
  const child = $.process.spawn({ argv, input, env: await $.process.hookEnv() });
  let stdout = "";
  let step;
  while (!(step = await child.next()).done)
    if (step.value.stream === "stdout") stdout += step.value.text;
  const { code } = step.value;
  // A project's or the marketplace's copy also loads for people who lack the program.
  if (code === 0 || (code === NOT_FOUND && !INSTALLED_AS.startsWith("/")))
    return JSON.parse(stdout || "{}");
  throw new Error(`${PROGRAM} exited with status ${code}`);
}

/**
 * Run one of agent-media's commands in this conversation's scope.
 * @param {Engine} $
 * @param {string[]} words
 * @param {Record<string, string>} variables
 * @returns {Promise<string>} What it printed. A failure is thrown, with the command's own message.
 */
export async function runCommand($, words, variables = {}) {
  const CLAUDE_CODE_SESSION_ID = await $.session.id();
  const env = { ...(await $.process.hookEnv()), CLAUDE_CODE_SESSION_ID, ...variables };
  const argv = [...launch("agent-media"), ...words];
  const done = await $.process.run(argv, { env, cwd: await $.session.cwd() });
  if (done.exitCode === NOT_FOUND) throw new Error("agent-media is not installed here.");
  if (done.exitCode !== 0) throw new Error(done.stderr.trim());
  return done.stdout;
}

/**
 * The words that start one of our two programs, which are installed in one folder.
 * @param {string} name
 */
function launch(name) {
  if (!INSTALLED_AS.startsWith("/")) return [...LAUNCHER, name];
  return [INSTALLED_AS.replace(/[^/]*$/, name)];
}
