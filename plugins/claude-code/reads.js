// Answers a Read of a file that is large only because of the media in it. The client would cut
// it, call the result a "PARTIAL view" and refuse a later Write, or refuse the Read itself.
import { mayHoldMedia } from "../shared/protocol.js";
import { showNotice } from "./notices.js";
import { ask } from "./program.js";

/** @import { Engine, Handler, ToolCall } from "./api.js" */

// The client cuts a Read at 25,000 tokens, and a token is at least one byte.
const UNCUT_SIZE_MAX = 25_000;
// The client refuses a larger file.
const FILE_SIZE_MAX = 256 * 1024;
const TOO_LARGE = /^(File|Notebook) content \(.*?\) exceeds maximum allowed/;
const PAST_THE_END = 1e9;

/** @type {Handler<"tool.call">} */
export async function readFile($, call, next) {
  // A Read of next to nothing passes through the client's permission check, and makes the client
  // accept a later write for as long as the file does not change.
  const readNothing = (offset = PAST_THE_END) => next({ ...call, offset, limit: 1 });
  if (await fitsWithoutMedia($, call)) {
    const proof = await readNothing();
    if (!["text", "file_unchanged"].includes(proof.result?.type)) return proof;
    // Another hook may have changed the path, and the permission is for the new one.
    const file_path = proof.result.file.filePath;
    return (await readShortForm($, { ...call, file_path })) ?? next(call);
  }
  const refusal = await next(call);
  if (!refusal.isError || !TOO_LARGE.test(refusal.text ?? "")) return refusal;
  const answer = await readShortForm($, call);
  if (!answer) return refusal;
  const proof = await readNothing(refusal.text?.startsWith("Notebook") ? 1 : PAST_THE_END);
  return proof.isError || proof.deny ? refusal : answer;
}

/**
 * Whether this reads the whole of a file that the client may cut, but that has a short form.
 * Permission has not been given yet, so the program is told to store nothing.
 * @param {Engine} $
 * @param {ToolCall} call
 * @returns {Promise<boolean>}
 */
async function fitsWithoutMedia($, call) {
  const path = String(call.file_path);
  if (call.offset || call.limit || /\.(ipynb|pdf)$/i.test(path)) return false;
  const size = (await $.fs.stat(path).catch(() => undefined))?.size ?? 0;
  if (size <= UNCUT_SIZE_MAX) return false;
  const head = await $.fs.read(path, { length: FILE_SIZE_MAX }).catch(() => "");
  if (head.includes("\0") || !mayHoldMedia(head)) return false;
  const { result } = await ask($, { event: "read", tool: call.tool, input: call }, "--dry-run");
  return Boolean(result) && result.file.numLines === result.file.totalLines;
}

/**
 * @param {Engine} $
 * @param {ToolCall} call
 */
async function readShortForm($, call) {
  const { agentId: agent, tool } = call;
  const { result, context, notice } = await ask($, { event: "read", agent, tool, input: call });
  if (result) showNotice($, notice, agent);
  return result && { result, context: context ? [context] : [] };
}
