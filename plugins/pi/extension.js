// The extension for pi, which lets both a call's arguments and its result be changed in place.
import { access } from "node:fs/promises";
// @ts-expect-error: pi provides this module to its extensions.
import * as piTools from "@earendil-works/pi-coding-agent";
import { join, splitAt, textBlock, textBlocks } from "../shared/blocks.js";
import { Hook, LINE_WITH_LINK, PROJECT_VARIABLE } from "../shared/node.js";
import { needsCheck } from "../shared/protocol.js";
import { History, holdsSignature } from "../shared/request.js";

/** @import { Block } from "../shared/blocks.js" */
/** @import { Call } from "../shared/node.js" */

/**
 * The parts of pi's ExtensionContext, ToolCallEvent and ToolResultEvent that are used here.
 * @typedef {object} Context
 * @property {string} cwd
 * @property {boolean} hasUI
 * @property {{confirm(title: string, text: string): Promise<boolean>,
 *   notify(text: string): void}} ui
 * @property {{id: string, provider: string, baseUrl: string, contextWindow: number,
 *   input: string[]}} [model]
 * @property {{getSessionId(): string, getSessionFile(): string | undefined}} sessionManager
 *
 * @typedef {object} ToolEvent
 * @property {string} toolName
 * @property {string} toolCallId
 * @property {string} [parentToolCallId] Set when a script made the call.
 * @property {Record<string, any>} input
 *
 * @typedef {object} ToolResult
 * @property {Block[]} content
 * @property {boolean} isError
 * @property {{fullOutputPath?: string}} [details]
 * @property {unknown} [structuredContent]
 *
 * @typedef {Record<string, any>} Message
 */

/** @type {Record<string, Function | undefined>} */
const FILE_TOOLS = {
  read: piTools.createReadToolDefinition,
  write: piTools.createWriteToolDefinition,
  edit: piTools.createEditToolDefinition,
};
// For any other API, pi keeps the provider's own fields where these have the signature.
const APIS_THAT_SIGN = ["anthropic-messages", "bedrock-converse-stream", "pi-messages"];
// How a command ended, which its saved output lacks.
const STATUS = /\n\nCommand (?:exited|aborted|timed out|terminated)[^\n]*$/;
// In place of a long address, the line itself becomes a link, in terminals that have links.
const HYPERLINK = "\x1b]8;;$2\x07$1\x1b]8;;\x07";
// pi puts the files that are named on its command line before the prompt.
const ATTACHED_FILES = /^<file name="[^]*<\/file>\n?/;

/** @param {{on(event: string, handler: (event: any, context: Context) => unknown): void}} pi */
export default function register(pi) {
  /** @type {Context["ui"] | undefined} */
  let ui;
  const hook = new Hook("pi", (notice) => ui?.notify(notice.replace(LINE_WITH_LINK, HYPERLINK)));

  pi.on("session_start", (_, context) => void (ui = context.ui));

  pi.on("tool_call", async (/** @type {ToolEvent} */ event, context) => {
    process.env[PROJECT_VARIABLE] = context.cwd;
    const path = needsCheck(event.input) ? await pathOf(event, context.cwd) : undefined;
    const reply = await hook.check({ ...callOf(event, context), path });
    const { decision, input, context: said = "" } = reply;
    if (decision === "deny") return { block: true, reason: said };
    if (decision === "ask" && !(context.hasUI && (await context.ui.confirm("agent-media", said))))
      return { block: true, reason: `${said}\nThe user has not approved this.` };
    Object.assign(event.input, input);
    return undefined;
  });

  pi.on("tool_result", async (/** @type {ToolEvent & ToolResult} */ event, context) => {
    // A script needs the real data. The model sees only what the script prints.
    if (event.parentToolCallId) return undefined;
    const remark = event.isError ? undefined : hook.recall(event.toolCallId).remark;
    const source = await sourceOf(event, context.cwd);
    const [first, ...others] = event.content;
    const [text, status] = splitAt(first?.text ?? "", STATUS);
    const hasStatus = source.saved_path && status;
    const result = hasStatus ? [textBlock(text), ...others] : event.content;
    const reply = await hook.capture({ ...callOf(event, context), ...source, result });
    const added = textBlocks(reply.result && hasStatus && status.trim(), reply.context, remark);
    if (!reply.result && !added.length) return undefined;
    const content = [...(reply.result ?? event.content), ...added];
    return { content, structuredContent: event.structuredContent };
  });

  pi.on("input", async (/** @type {Record<string, string>} */ { text, source }, context) => {
    const files = ATTACHED_FILES.exec(text)?.[0] ?? "";
    const parts = [
      { tool: "attachment", result: files },
      { tool: source === "extension" ? "message" : "prompt", result: text.slice(files.length) },
    ];
    let [clean, legends] = ["", ""];
    for (const part of parts) {
      const reply = await hook.capture({ ...sessionOf(context), ...part });
      clean += reply.result ?? part.result;
      legends = join(legends, reply.context);
    }
    if (clean === text && !legends) return undefined;
    return { action: "transform", text: join(clean, legends) };
  });

  // A change made in the plain "context" event would make pi rebuild its system messages.
  pi.on("context_with_system", async (/** @type {{messages: Message[]}} */ event, context) => {
    const { model } = context;
    const messages = event.messages.map((message) => ({ ...message }));
    await hook.fit(sessionOf(context), historyOf(messages), () => model && modelOf(model));
    return { messages };
  });
}

/** @param {NonNullable<Context["model"]>} model */
function modelOf({ id, provider, baseUrl, contextWindow, input }) {
  const abilities = { context_tokens: contextWindow, sees_images: input.includes("image") };
  return { name: id, provider, address: baseUrl, ...abilities };
}

/** @param {Message} reply */
function hasSignedThinking({ api, content }) {
  return content.some((/** @type {Message} */ { thinkingSignature }) =>
    APIS_THAT_SIGN.includes(api) ? thinkingSignature : holdsSignature(thinkingSignature),
  );
}

/** @param {Message[]} messages */
function historyOf(messages) {
  const history = new History();
  for (const message of messages) {
    const { role, content, timestamp, toolCallId } = message;
    if (role === "assistant")
      history.addReply(hasSignedThinking(message) ? String(timestamp) : undefined, () => {
        message.content = content.filter((/** @type {Block} */ { type }) => type !== "thinking");
      });
    if (Array.isArray(content))
      history.addParts(toolCallId ?? String(timestamp), (message.content = [...content]));
    else history.addText(content ?? message.output ?? message.summary);
  }
  return history;
}

/**
 * @param {Context} context
 * @returns {Call}
 */
function sessionOf({ cwd, sessionManager }) {
  const transcript = sessionManager.getSessionFile();
  return { cwd, session: sessionManager.getSessionId(), transcript };
}

/**
 * @param {ToolEvent} event
 * @param {Context} context
 * @returns {Call}
 */
function callOf({ toolName, toolCallId, input }, context) {
  return { ...sessionOf(context), tool: toolName, call_id: toolCallId, input };
}

/**
 * Where the full text is, for a result that pi may have cut.
 * @param {ToolEvent & ToolResult} event
 * @param {string} cwd
 * @returns {Promise<Pick<Call, "saved_path" | "read">>}
 */
async function sourceOf(event, cwd) {
  const { toolName, input, content, details, isError } = event;
  if (content[0]?.type !== "text") return {};
  if (toolName !== "read") return { saved_path: details?.fullOutputPath };
  if (isError || content.length > 1) return {};
  const path = await pathOf(event, cwd);
  return path ? { read: { path, first_line: input.offset, line_count: input.limit } } : {};
}

/**
 * The file that a call reads or writes. pi's rules for `~`, `@` and unusual spaces change between
 * versions, so this asks pi: it runs a copy of the tool that stops as it is about to open the file.
 * @param {ToolEvent} event
 * @param {string} cwd
 * @returns {Promise<string | undefined>}
 */
async function pathOf({ toolName, toolCallId, input }, cwd) {
  let found;
  const stop = async (/** @type {string} */ path) => {
    found = path;
    throw new Error("Only the path was wanted.");
  };
  const operations = { access, mkdir: async () => {}, readFile: stop, writeFile: stop };
  const tool = FILE_TOOLS[toolName]?.(cwd, { operations });
  await tool?.execute(toolCallId, input).catch(() => {});
  return found;
}
