// Runs the hook program, for the plugins that have Node's modules: OpenCode's and pi's.
import { execFile } from "node:child_process";
import { readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "./blocks.js";
import {
  FAILED_CHECK,
  holdsReference,
  mayHoldMedia,
  mayNameAsset,
  needsCheck,
} from "./protocol.js";
import { Conversation } from "./request.js";

/** @import { Model, Reply, Request } from "./protocol.js" */
/** @import { History } from "./request.js" */
/** @typedef {() => Model | undefined | Promise<Model | undefined>} ModelFinder */
/** @typedef {Omit<Request, "event">} Call */

/** Tells our commands the project's folder, wherever the shell has gone since. */
export const PROJECT_VARIABLE = "AGENT_MEDIA_PROJECT";

/** A line of a notice, and the address that ends it. */
export const LINE_WITH_LINK = /^(.*) (file:\/\/\S+)$/gm;

// `agent-media install` fills this in: with a path for one user, or the bare name for a project.
/** @type {string} */
const PROGRAM = "@AGENT_MEDIA_HOOK@";
// It fills this in with "full", or with "guard" where the person has kept only the write guard.
/** @type {string} */
const MODE = "@AGENT_MEDIA_MODE@";
const TIME_LIMIT_MS = 60_000;
// A larger file is left for the program to judge, which is quicker at it.
const QUICK_TEST_BYTES_MAX = 4 * 1024 * 1024;

export class Hook {
  #host;
  #tell;
  #hasStarted = false;
  /** @type {Map<string | undefined, {input?: any, remark?: string}>} By id, until the capture. */
  #checkedCalls = new Map();
  /** @type {Map<string | undefined, {conversation: Conversation, findModel: ModelFinder}>} */
  #sessions = new Map();

  /**
   * @param {string} host Its name in the host table.
   * @param {(notice: string, session?: string) => void} tell Shows a line to the person.
   */
  constructor(host, tell) {
    this.#host = host;
    this.#tell = tell;
  }

  /**
   * Check a call's arguments. If the program fails, a call that needed it is denied.
   * @param {Call} call
   * @returns {Promise<Reply>}
   */
  async check(call) {
    if (!needsCheck(call.input) && !call.tool?.endsWith("_media")) return {};
    const reply = await this.#run({ ...call, event: "check" });
    const input = reply?.input && { .../** @type {object} */ (call.input) };
    const remark = reply?.decision ? undefined : reply?.context;
    if (input || remark) this.#checkedCalls.set(call.call_id, { input, remark });
    const isUnsafe = holdsReference(call.input) || call.tool?.endsWith("publish_media");
    return reply ?? (isUnsafe ? { decision: "deny", context: FAILED_CHECK } : {});
  }

  /**
   * The model's own arguments, if the call's check changed them, and what the check had to tell the
   * model, which no host takes before the result.
   * @param {string} id
   */
  recall(id) {
    return this.#checkedCalls.get(id) ?? {};
  }

  /**
   * Capture the media in a result. If the program fails, nothing changes.
   * @param {Call} call
   * @returns {Promise<Reply>}
   */
  async capture(call) {
    const path = call.saved_path ?? call.read?.path;
    const matters =
      // A call that was given a copy of an asset may have changed it, or may name it.
      this.#checkedCalls.delete(call.call_id) ||
      mayHoldMedia(call.result) ||
      (call.tool === "prompt" && mayNameAsset(call.result)) ||
      (path && (await fileMayHoldMedia(path)));
    if (!matters) return {};
    const { conversation, findModel } = this.#sessions.get(call.session) ?? {};
    const context = { model: await findModel?.(), last_image_call: conversation?.lastImageCall };
    const reply = await this.#run({ ...call, ...context, event: "capture" });
    // The store's upkeep waits for the first capture, so that a session without media runs nothing.
    if (reply?.context && !this.#hasStarted) {
      this.#hasStarted = true;
      await this.#run({ event: "start", session: call.session, cwd: call.cwd });
    }
    return reply ?? {};
  }

  /**
   * @param {Call} call
   * @param {string} text
   * @returns {Promise<string>} The text with references in place of its media, and then the legend.
   */
  async cleanText(call, text) {
    const { result = text, context } = await this.capture({ ...call, result: text });
    return join(result, context);
  }

  /**
   * Keep a request within its provider's limits, by changing `history` in place.
   * @param {Call} call
   * @param {History} history
   * @param {ModelFinder} lookUp Finds the model, and is called only once there is media.
   */
  async fit(call, history, lookUp) {
    const conversation = this.#sessions.get(call.session)?.conversation ?? new Conversation();
    // For a model that cannot be looked up, the program assumes cautious limits.
    const findModel = () => Promise.resolve().then(lookUp).catch(() => undefined);
    this.#sessions.set(call.session, { conversation, findModel });
    conversation.lastImageCall = "";
    if (!history.turns.some(({ items }) => items.length)) return;
    const model = await findModel();
    await conversation.fit(history, JSON.stringify(model ?? {}), async (turns) => {
      const reply = await this.#run({ ...call, event: "request", model, result: turns });
      return reply?.result;
    });
  }

  /**
   * @param {Request} request
   * @returns {Promise<Reply | undefined>} Undefined if the program failed.
   */
  async #run(request) {
    if (MODE === "guard" && request.event !== "check") return {};
    const env = { ...process.env, PATH: `${process.env.PATH}:${homedir()}/.local/bin` };
    const options = { env, maxBuffer: Infinity, timeout: TIME_LIMIT_MS };
    const words = ["--host", this.#host, "--plugin"];
    try {
      const stdout = await new Promise((resolve, reject) => {
        const child = execFile(PROGRAM, words, options, (error, text) =>
          error ? reject(error) : resolve(text),
        );
        // Its exit status tells why it did not read.
        child.stdin?.on("error", () => {}).end(JSON.stringify(request));
      });
      const reply = JSON.parse(stdout || "{}");
      if (reply.notice) this.#tell(reply.notice, request.session);
      return reply;
    } catch (/** @type {any} */ error) {
      // A project's copy also loads for colleagues who do not use agent-media.
      return error.code === "ENOENT" && !PROGRAM.startsWith("/") ? {} : undefined;
    }
  }
}

/**
 * @param {string} path
 * @returns {Promise<boolean>}
 */
async function fileMayHoldMedia(path) {
  try {
    const status = await stat(path);
    if (!status.isFile()) return false;
    return status.size > QUICK_TEST_BYTES_MAX || mayHoldMedia(await readFile(path, "utf8"));
  } catch {
    return false;
  }
}
