// Captures the media in messages that no settings hook can change: failed calls, prompts,
// attachments, the results of background tasks and the output of the person's own commands.
import { mayHoldMedia } from "../shared/protocol.js";
import { showNotice } from "./notices.js";
import { commandBehind, showRealOutput } from "./own_command.js";
import { ask } from "./program.js";

/** @import { Block, Engine, Handler, On } from "./api.js" */
/** @import { Request } from "../shared/protocol.js" */

/**
 * The failed commands that set AGENT_MEDIA_CAPTURE, or that may have changed the copy of an asset,
 * by call id, until their results arrive.
 * @type {Map<string, unknown>}
 */
const failedCommands = new Map();

/**
 * The client tests these matchers itself, so an ordinary result never reaches the mod. A handler
 * that throws is skipped, which lets its row through unchanged.
 * @param {On} on
 */
export function registerCapture(on) {
  on(
    "session.append",
    { door: "tool-result", message: { content: { is_error: true } } },
    captureFailures,
  );
  // The door "queue" is only the transcript's record of a message that arrives by another door.
  on(
    "session.append",
    {
      door: /^(?!tool-result|queue)/,
      message: { role: "user", content: { type: ["text", "image"] } },
    },
    captureMessage,
  );
  on(
    "tool.call",
    { tool: /^(Bash|PowerShell)$/, command: /AGENT_MEDIA_CAPTURE|agent-media:\w+\/path/ },
    async (_, call, next) => {
      const result = await next(call);
      if (result.isError) failedCommands.set(call.tool_use_id, call);
      return result;
    },
  );
}

/** @type {Handler<"session.append">} */
async function captureMessage($, row, next) {
  const text = row.message.content[0].text ?? "";
  const command = row.door === "command" ? commandBehind(text) : undefined;
  const isOwnOutput = command !== undefined;
  const source = isOwnOutput
    ? { tool: "Bash", input: { command } }
    : { agent: row.agentId, tool: row.origin.tool ?? row.message.name ?? row.door };
  const { content, notice } = await captureBlocks($, row.message.content, source);
  const stored = await next(content ? { ...row, message: { ...row.message, content } } : row);
  if (isOwnOutput && content && content[0].text !== text) showRealOutput($, text);
  showNotice($, notice, row.agentId);
  return stored;
}

/**
 * A result that did not fail has been through the settings hook.
 * @type {Handler<"session.append">}
 */
async function captureFailures($, row, next) {
  const results = [];
  const notices = [];
  for (const block of row.message.content) {
    const { tool_use_id: call_id = "", content: parts = [] } = block;
    const input = failedCommands.get(call_id);
    const source = { agent: row.agentId, tool: row.origin.tool, call_id, input };
    failedCommands.delete(call_id);
    const blocks = typeof parts === "string" ? [{ type: "text", text: parts }] : parts;
    const { content, notice } = block.is_error ? await captureBlocks($, blocks, source) : {};
    results.push(content ? { ...block, content } : block);
    notices.push(notice);
  }
  const stored = await next({ ...row, message: { ...row.message, content: results } });
  for (const notice of notices) showNotice($, notice, row.agentId);
  return stored;
}

/**
 * @param {Engine} $
 * @param {Block[]} blocks
 * @param {Partial<Request>} source
 * @returns {Promise<{content?: Block[], notice?: string}>} With `content` if anything changed: the
 *   new blocks, then the legend.
 */
async function captureBlocks($, blocks, source) {
  const parts = blocks.map((block) => (block.type === "image" ? block : (block.text ?? "")));
  const needsProgram =
    Boolean(source.call_id && source.input) ||
    parts.some((part) => typeof part !== "string" || part.includes("/tool-results/")) ||
    mayHoldMedia(parts);
  if (!needsProgram) return {};
  const { result, context, notice } = await ask($, { event: "capture", ...source, result: parts });
  if (!result && !context) return { notice };
  const changed = blocks.map((block, i) => {
    if (result && block.text) return { ...block, text: result[i] };
    return result?.[i].type === "text" ? result[i] : block;
  });
  const legend = { type: "text", text: `<system-reminder>\n${context}\n</system-reminder>` };
  return { content: context ? [...changed, legend] : changed, notice };
}
