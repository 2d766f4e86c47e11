// The plugin for OpenCode 2. This version keeps the model's own arguments in the history, and
// calls MCP tools from a script, which the model writes and the `execute` tool runs.
import { homedir } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { blockOfUri, mediaBlock, splitAt, textBlock, textBlocks, uriOf } from "../shared/blocks.js";
import { Hook, LINE_WITH_LINK, PROJECT_VARIABLE } from "../shared/node.js";
import { mayNameAsset } from "../shared/protocol.js";
import { History } from "../shared/request.js";
import { addReply, expand } from "./plugin.js";

/** @import { Block } from "../shared/blocks.js" */
/** @import { Call } from "../shared/node.js" */

/**
 * The parts of OpenCode's types that are used here.
 * @typedef {Record<string, any>} Fields
 * @typedef {{hook(name: string, handler: (event: any) => unknown): Promise<unknown>}} Hooks
 * @typedef {Block & {mime?: string}} Content
 *
 * @typedef {object} OpenCode
 * @property {{directory: string}} location
 * @property {Hooks} tool
 * @property {Hooks & {get(which: Fields): Promise<Fields>}} session
 * @property {{list(): Promise<{data: Fields[]}>}} model
 * @property {Hooks} shell
 * @property {Hooks} permission
 * @property {{transform(edit: (servers: Fields) => void): Promise<unknown>}} mcp
 *
 * @typedef {object} ToolEvent
 * @property {string} tool
 * @property {string} sessionID
 * @property {string} id A call that a script makes has the script's id.
 * @property {Fields} input
 * @property {{content: Content[], output?: Fields, metadata?: Fields}} result
 * @property {{message: string}} [error] In place of `result`.
 *
 * @typedef {{id?: string, role: string, content: Fields[]}} Message
 * @typedef {{id: string, providerID: string}} ModelName
 * @typedef {{sessionID: string, model: ModelName, messages: Message[]}} ModelRequest
 */

const SCRIPT_TOOL = "execute";
// `opencode run` adds the text files that it is given to the prompt.
const ATTACHED_FILE = /\n\n<file name="/;
// Past 25 MiB, OpenCode drops old images by itself, and leaves no way to open them again.
const IMAGE_BYTES_MAX = 24 * 1024 * 1024;
/** @type {Record<string, string>} */
const PATH_MEMBERS = { read: "path", write: "path", edit: "path", shell: "workdir" };
// OpenCode ends a command's output with this when it has cut it.
const SAVED_OUTPUT = /\n\[showing lines [\d-]+ of \d+; full output saved to (.*)\]$/;

/** @param {OpenCode} opencode */
export async function setup(opencode) {
  const { location, tool, session, shell, permission, mcp } = opencode;
  const { directory } = location;
  /** @type {Map<string | undefined, string>} Lines for the person, which tui.js will show. */
  const notices = new Map();
  const hook = new Hook("opencode", (notice, id) =>
    notices.set(id, [notices.get(id), notice].filter(Boolean).join("\n")),
  );
  /** @type {Set<string>} The ids of the running scripts. */
  const scripts = new Set();
  /** @type {Map<string, string | undefined>} The user's texts, with what replaces each. */
  const prompts = new Map();

  // The model should be able to look at a picture without writing a script first.
  await mcp.transform((servers) => {
    if (servers.get("agent-media"))
      servers.update("agent-media", (/** @type {Fields} */ server) => (server.codemode ??= false));
  });

  await shell.hook("create.before", ({ env }) => (env[PROJECT_VARIABLE] = directory));

  await permission.hook("evaluate", (/** @type {Fields} */ verdict) => {
    if (verdict.action.endsWith("_publish_media") && verdict.effect === "allow")
      verdict.effect = "ask";
  });

  await tool.hook("execute.before", async (/** @type {ToolEvent} */ event) => {
    if (event.tool === SCRIPT_TOOL) scripts.add(event.id);
    event.input = (await expand(hook, callOf(event, directory))) ?? event.input;
  });

  await tool.hook("execute.after", async (/** @type {ToolEvent} */ event) => {
    // A script needs the real data. The model sees only what the script returns.
    const isScript = event.tool === SCRIPT_TOOL;
    if (isScript) scripts.delete(event.id);
    if (scripts.has(event.id)) return;
    const { input = event.input, remark } = isScript ? {} : hook.recall(event.id);
    const call = callOf({ ...event, input }, directory);
    if (event.error) {
      event.error.message = await hook.cleanText(call, event.error.message);
      return;
    }
    const { content, metadata } = event.result;
    const result = content.map(blockOf);
    const reply = await hook.capture({ ...call, ...sourceOf(event, call), result });
    const added = textBlocks(reply.context, remark);
    const agentMediaNotice = notices.get(event.sessionID)?.replace(LINE_WITH_LINK, "$1");
    notices.delete(event.sessionID);
    if (!reply.result && !added.length && !agentMediaNotice) return;
    event.result = {
      ...event.result,
      content: [...(reply.result?.map(contentOf) ?? content), ...added],
      metadata: { ...metadata, ...(agentMediaNotice && { agentMediaNotice }) },
    };
  });

  // Only here is it known that the person typed a text. A subagent's task was written by a model.
  await session.hook("prompt", async (/** @type {Fields} */ { sessionID, prompt }) => {
    const [typed, files] = splitAt(prompt.text, ATTACHED_FILE);
    if (!mayNameAsset(typed) || (await session.get({ sessionID })).parentID) return;
    const call = { cwd: directory, session: sessionID, tool: "prompt" };
    prompt.text = (await hook.cleanText(call, typed)) + files;
  });

  /**
   * An attached file and the output of the user's own command become text only as a request is
   * built, so all of the user's text is cleaned here, once for each message.
   * @param {ModelRequest} request
   */
  async function cleanPrompts({ sessionID, messages }) {
    const call = { cwd: directory, session: sessionID, tool: "message" };
    for (const { id, content } of messages.filter(({ role }) => role === "user")) {
      for (const [index, part] of content.entries()) {
        if (part.type !== "text") continue;
        const key = id ? `${id}/${index}/${part.text.length}` : part.text;
        if (!prompts.has(key)) {
          const text = await hook.cleanText(call, part.text);
          prompts.set(key, text === part.text ? undefined : text);
        }
        if (prompts.get(key)) content[index] = { ...part, text: prompts.get(key) };
      }
    }
  }

  for (const purpose of ["context", "compaction", "generate", "title"])
    await session.hook(purpose, async (/** @type {ModelRequest} */ request) => {
      await cleanPrompts(request);
      if (purpose === "title") return;
      const { sessionID, model, messages } = request;
      const call = { cwd: directory, session: sessionID };
      await hook.fit(call, historyOf(messages), () => findModel(opencode, model));
      // A reply that was only thinking may now be empty.
      request.messages = messages.filter(({ content }) => content.length);
    });
}

/**
 * @param {OpenCode} opencode
 * @param {ModelName} name
 */
async function findModel(opencode, { id, providerID }) {
  const { data } = await opencode.model.list();
  const model = data.find((each) => each.id === id && each.providerID === providerID);
  return {
    name: model?.modelID ?? id,
    provider: providerID,
    address: model?.settings?.baseURL,
    context_tokens: model?.limit.context,
    sees_images: model?.capabilities.input.includes("image"),
    image_bytes_max: IMAGE_BYTES_MAX,
  };
}

/** @param {Message[]} messages */
function historyOf(messages) {
  const history = new History();
  for (const { id = "", role, content } of messages) {
    if (role === "assistant") addReply(history, id, content);
    content.forEach((part, index) => {
      if (part.type === "media") return addAttachment(history, id, content, index);
      if (part.result?.type !== "content") return history.addText(part);
      // The result's own list may belong to the saved conversation, so a copy takes its place.
      const value = [...part.result.value];
      content[index] = { ...part, result: { ...part.result, value } };
      return history.addParts(part.id, value, blockOf, contentOf);
    });
  }
  return history;
}

/**
 * @param {History} history
 * @param {string} id
 * @param {Fields[]} parts
 * @param {number} index
 */
function addAttachment(history, id, parts, index) {
  const { media } = parts[index];
  const { source, mediaType } = media;
  const block = source.type === "base64" ? mediaBlock(mediaType, source.data) : undefined;
  if (!block) return history.addText(source.data);
  return history.addMedia({
    id,
    block,
    replace: (text) => (parts[index] = textBlock(text)),
    relabel: (type) =>
      Object.assign(media, { mediaType: type, source: { ...source, mediaType: type } }),
  });
}

/**
 * @param {ToolEvent} event
 * @param {string} cwd
 * @returns {Call}
 */
function callOf({ tool, sessionID, id, input }, cwd) {
  // A plugin cannot ask OpenCode for a path, so this follows the one rule that all its tools use.
  const named = input?.[PATH_MEMBERS[tool]];
  const path =
    typeof named === "string" ? resolve(cwd, named.replace(/^~(?=\/|$)/, homedir)) : undefined;
  return { cwd, session: sessionID, tool, call_id: id, input, path };
}

/**
 * Where the full text is, for a result that OpenCode may have cut.
 * @param {ToolEvent} event
 * @param {Call} call
 * @returns {Pick<Call, "saved_path" | "read">}
 */
function sourceOf({ tool, input, result: { content, output, metadata } }, call) {
  if (tool === "shell" && metadata?.truncated)
    return { saved_path: SAVED_OUTPUT.exec(content[0].text ?? "")?.[1] };
  const isText = output?.encoding === "utf8" || output?.type === "text-page";
  const path = tool === "read" && isText && (output?.uri ? fileURLToPath(output.uri) : call.path);
  return path ? { read: { path, first_line: output?.offset, line_count: input.limit } } : {};
}

/**
 * @param {Content} content
 * @returns {Block}
 */
function blockOf(content) {
  const block = blockOfUri(content.mime, content.uri);
  return block ? { ...content, ...block, uri: undefined } : content;
}

/**
 * @param {Block} block
 * @returns {Content}
 */
function contentOf({ data, mimeType, ...rest }) {
  if (data === undefined) return rest;
  return { ...rest, type: "file", mime: mimeType, uri: uriOf({ ...rest, data, mimeType }) };
}
