// The plugin for OpenCode 1, and what plugin2.js shares with it.
//
// OpenCode saves a call's arguments after we have expanded them. So the model's own arguments are
// saved beside the result, in its metadata, and put back whenever a request is built.
import { homedir } from "node:os";
import { resolve } from "node:path";
import { blockOfUri, join, splitAt, textBlock, textBlocks, uriOf } from "../shared/blocks.js";
import { Hook, LINE_WITH_LINK, PROJECT_VARIABLE } from "../shared/node.js";
import { mayNameAsset } from "../shared/protocol.js";
import { History, holdsSignature } from "../shared/request.js";

/** @import { Block } from "../shared/blocks.js" */
/** @import { Call } from "../shared/node.js" */

/**
 * The parts of OpenCode's types that are used here.
 * @typedef {{tool: string, sessionID: string, callID: string}} ToolCall
 * @typedef {Record<string, any>} Arguments
 * @typedef {{mime: string, url: string}} Attachment
 *
 * @typedef {object} ToolResult An MCP tool's has `content`, and a built-in tool's has `output`.
 * @property {Block[]} [content]
 * @property {string} output
 * @property {Attachment[]} [attachments]
 * @property {Record<string, any>} [metadata]
 *
 * @typedef {object} Part
 * @property {string} id
 * @property {string} type
 * @property {string} sessionID
 * @property {string} text
 * @property {boolean} [synthetic] OpenCode wrote it, as for an attached file.
 * @property {string} tool
 * @property {string} callID
 * @property {string} mime
 * @property {string} url
 * @property {Partial<ToolResult> & {status: string, input: Arguments, error?: string,
 *   time?: {compacted?: number}}} state
 *
 * @typedef {{providerID: string, modelID: string}} ModelName
 * @typedef {{id: string, role: string, sessionID: string, model?: ModelName}} MessageInfo
 * @typedef {{info: MessageInfo, parts: Part[]}} Message
 * @typedef {Record<string, Record<string, (request?: object) => Promise<Arguments>>>} Client
 */

// OpenCode asks before a tool leaves the project, but not for the folder of its own saved output.
const DATA_FOLDER = process.env.XDG_DATA_HOME || `${homedir()}/.local/share`;
const COPIES_FOLDER = `${DATA_FOLDER}/opencode/tool-output/agent-media`;
const SHORT_INPUT = "agentMediaInput";
const PUBLISH_TOOLS = "*_publish_media";
const READ_OPENING = /^<path>(.*)<\/path>\n<type>file<\/type>\n<content>\n/;
// What follows a file's lines, or a command's output.
const READ_CLOSING = /\n<\/content>/;
const SHELL_CLOSING = /\n\n<shell_metadata>\n[^<]*<\/shell_metadata>$/;

/** @param {{directory: string, client: Client}} project */
export async function server({ directory: cwd, client }) {
  const hook = new Hook("opencode", (notice) => {
    // A toast cannot hold a link.
    const message = notice.replace(LINE_WITH_LINK, "$1");
    client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {});
  });
  /** @type {Map<string, ReturnType<typeof findModel>>} */
  const models = new Map();
  /** @type {Map<string, {input: Arguments, error?: string}>} Failed calls, once cleaned. */
  const failures = new Map();

  /** @type {(call: ToolCall, input?: Arguments) => Call} */
  const callOf = ({ tool, sessionID, callID }, input) => {
    // This version takes `~` for an ordinary name.
    const named = input?.filePath ?? input?.workdir;
    const path = typeof named === "string" ? resolve(cwd, named) : undefined;
    return { cwd, session: sessionID, tool, call_id: callID, input, path };
  };

  /**
   * No hook is called for a failed call, so it is cleaned on its way into a request.
   * @param {Part} part
   */
  async function cleanFailure(part) {
    const { input = part.state.input } = hook.recall(part.callID);
    const failure = { input, error: part.state.error };
    const reply = await hook.capture({ ...callOf(part, input), result: failure });
    const clean = reply.result ?? failure;
    if (clean.error === failure.error) return clean;
    return { ...clean, error: join(clean.error, reply.context) };
  }

  /**
   * A subagent's task arrives as a prompt too, but a model wrote it.
   * @param {Part} part
   */
  async function sourceOfPrompt({ synthetic, text, sessionID: id }) {
    if (synthetic) return "read";
    if (!mayNameAsset(text)) return "prompt";
    const { data: session } = await client.session.get({ path: { id } });
    return session && !session.parentID ? "prompt" : "task";
  }

  return {
    // A plugin cannot ask the user, but a rule can. The user's own rules come later, and so win.
    async config(/** @type {{permission?: object}} */ settings) {
      if (typeof (settings.permission ?? {}) === "object")
        settings.permission = { [PUBLISH_TOOLS]: "ask", ...settings.permission };
    },

    async "shell.env"(/** @type {unknown} */ _, /** @type {{env: Arguments}} */ { env }) {
      env[PROJECT_VARIABLE] = cwd;
    },

    async "tool.execute.before"(/** @type {ToolCall} */ call, /** @type {Arguments} */ { args }) {
      Object.assign(args, await expand(hook, callOf(call, args)));
    },

    async "tool.execute.after"(
      /** @type {ToolCall & {args: Arguments}} */ call,
      /** @type {ToolResult | undefined} */ result,
    ) {
      if (!result) return;
      const { input, remark } = hook.recall(call.callID);
      if (input) result.metadata = { ...result.metadata, [SHORT_INPUT]: input };
      const asWritten = callOf(call, input ?? call.args);
      if (result.content) {
        // OpenCode has not cut an MCP tool's result yet.
        const reply = await hook.capture({ ...asWritten, result: result.content });
        const blocks = reply.result ?? result.content;
        result.content = [...blocks, ...textBlocks(reply.context, remark)];
      } else {
        await cleanOutput(hook, asWritten, result);
        result.output = join(result.output, remark);
      }
    },

    async "chat.message"(/** @type {unknown} */ _, /** @type {{parts: Part[]}} */ { parts }) {
      for (const part of parts.filter(({ type }) => type === "text")) {
        const result = { output: part.text };
        const tool = await sourceOfPrompt(part);
        await cleanOutput(hook, { cwd, session: part.sessionID, tool }, result);
        part.text = result.output;
      }
    },

    async "experimental.chat.messages.transform"(
      /** @type {unknown} */ _,
      /** @type {{messages: Message[]}} */ { messages },
    ) {
      for (const part of messages.flatMap(({ parts }) => parts)) {
        if (part.type !== "tool") continue;
        part.state.input = part.state.metadata?.[SHORT_INPUT] ?? part.state.input;
        if (part.state.status !== "error") continue;
        if (!failures.has(part.id)) failures.set(part.id, await cleanFailure(part));
        Object.assign(part.state, failures.get(part.id));
      }
      const { sessionID, model } = messages.findLast(({ info }) => info.model)?.info ?? {};
      if (!model) return;
      const key = `${model.providerID}/${model.modelID}`;
      await hook.fit({ cwd, session: sessionID }, historyOf(messages), () => {
        if (!models.has(key)) models.set(key, findModel(client, model));
        return models.get(key);
      });
    },
  };
}

/**
 * The call's new arguments, if they change. OpenCode denies a call by an exception.
 * @param {Hook} hook
 * @param {Call} call
 */
export async function expand(hook, call) {
  const { decision, input, context } = await hook.check({ ...call, copies_folder: COPIES_FOLDER });
  if (decision === "deny") throw new Error(context);
  return input;
}

/**
 * Begin a turn with a reply of the model, whose thinking may be taken out of `parts`.
 * @param {History} history
 * @param {string} id
 * @param {Arguments[]} parts
 */
export function addReply(history, id, parts) {
  const thinking = parts.filter(({ type }) => type === "reasoning");
  history.addReply(holdsSignature(JSON.stringify(thinking)) ? id : undefined, () =>
    thinking.forEach((part) => parts.splice(parts.indexOf(part), 1)),
  );
}

/**
 * @param {Client} client
 * @param {ModelName} name
 */
async function findModel(client, { providerID, modelID }) {
  const { data } = await client.config.providers();
  const provider = data?.providers.find((/** @type {Arguments} */ { id }) => id === providerID);
  const model = provider?.models[modelID];
  // Without an address in the settings, a provider's library reads one such as OPENAI_BASE_URL.
  const fallback = process.env[`${providerID.toUpperCase()}_BASE_URL`];
  return {
    name: model?.api.id ?? modelID,
    provider: providerID,
    address: provider?.options.baseURL || model?.api.url || fallback,
    context_tokens: model?.limit.context,
    sees_images: model?.capabilities.input.image,
  };
}

/** @param {Message[]} messages */
function historyOf(messages) {
  const history = new History();
  for (const { info, parts } of messages) {
    if (info.role === "assistant") addReply(history, info.id, parts);
    for (const part of parts) {
      if (part.type === "tool") addResult(history, part);
      else if (part.type !== "file") history.addText(part.text);
      else addFile(history, part.id, part, (text) => Object.assign(part, textBlock(text)));
    }
  }
  return history;
}

/**
 * @param {History} history
 * @param {Part} part
 */
function addResult(history, { callID, state }) {
  history.addText(state.input, state.error);
  // OpenCode no longer sends a result that it has pruned.
  if (state.time?.compacted) return;
  history.addText(state.output);
  for (const file of state.attachments ?? [])
    addFile(history, callID, file, (text) => {
      state.attachments = state.attachments?.filter((each) => each !== file);
      state.output = join(state.output, text);
    });
}

/**
 * @param {History} history
 * @param {string} id
 * @param {Attachment} file
 * @param {(text: string) => void} replace
 */
function addFile(history, id, file, replace) {
  const block = blockOfUri(file.mime, file.url);
  if (!block) return history.addText(file.url);
  const relabel = (/** @type {string} */ mimeType) =>
    Object.assign(file, { mime: mimeType, url: uriOf({ ...block, mimeType }) });
  return history.addMedia({ id, block, replace, relabel });
}

/**
 * A built-in tool's result: its text, and the images and PDFs attached to it.
 * @param {Hook} hook
 * @param {Call} call
 * @param {ToolResult} result
 */
async function cleanOutput(hook, call, result) {
  const [opening = "", path] = (call.tool === "read" && READ_OPENING.exec(result.output)) || [];
  const body = result.output.slice(opening.length);
  const [text, closing] = splitAt(body, path ? READ_CLOSING : SHELL_CLOSING);
  const files = result.attachments?.filter(({ mime, url }) => blockOfUri(mime, url)) ?? [];
  const { offset, limit } = /** @type {Arguments} */ (call.input ?? {});
  const firstShown = Number(/^\d+/.exec(text)?.[0] ?? offset);
  const reply = await hook.capture({
    ...call,
    saved_path: result.metadata?.outputPath,
    read: path ? { path, first_line: firstShown, line_count: limit } : undefined,
    result: [textBlock(text), ...files.map(({ mime, url }) => blockOfUri(mime, url))],
  });

  /** @type {Block[]} */
  const [first, ...blocks] = reply.result ?? [];
  if (first) result.output = opening + first.text + closing;
  blocks.forEach((block, index) => {
    if (block.data) Object.assign(files[index], { mime: block.mimeType, url: uriOf(block) });
    else result.attachments = result.attachments?.filter((each) => each !== files[index]);
  });
  result.output = join(result.output, ...blocks.map((block) => block.text), reply.context);
}
