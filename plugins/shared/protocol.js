// What every host's plugin shares. A plugin decides nothing about media: it writes one Request as
// JSON to `agent-media-hook --host NAME --plugin`, and reads one Reply, or nothing when there is
// nothing to change. This file uses only the language itself, since one host has no Node.

/**
 * @typedef {object} Request
 * @property {"start" | "check" | "capture" | "request" | "read" | "attach" | "typed"} event A
 *   conversation begins; a tool is about to run; text is about to reach the model; a request is
 *   about to be sent (request.js). The last three are for Claude Code alone: see hook/claude/mod.c.
 * @property {string} [session] The host's id for the conversation.
 * @property {string} [agent] The id of a subagent.
 * @property {string} [transcript] The file in which the host keeps the conversation.
 * @property {string} [cwd] The folder that the host works in.
 * @property {string} [path] The file that the tool reads or writes, or the folder of a command, as
 *   the host resolves it.
 * @property {string} [tool] The tool's name, or what else produced the text. "prompt" is only for
 *   what the person typed, since the ids in it become usable in the conversation.
 * @property {string} [call_id] The same in a call's check and its capture.
 * @property {unknown} [input] The tool's arguments. A capture reads a command's prefix from them.
 * @property {string} [copies_folder] For a check: a folder that the host's tools read unasked.
 * @property {unknown} [result] For a capture: a string, content blocks, or any other JSON.
 * @property {string} [saved_path] The host's full copy of a result that it cut.
 * @property {{path: string, first_line?: number, line_count?: number}} [read] What the tool read.
 * @property {Model} [model]
 * @property {string} [last_image_call] The call that brought the newest image in the last request.
 *
 * @typedef {object} Model
 * @property {string} name
 * @property {string} provider The host's id for it, such as "anthropic".
 * @property {string} [address] The API's base URL.
 * @property {number} [context_tokens]
 * @property {boolean} [sees_images]
 * @property {number} [image_bytes_max] In a request, before the host drops images by itself.
 */

/**
 * @typedef {object} Reply
 * @property {any} [input] The arguments, with references expanded.
 * @property {any} [result] The result in the same shape, with references in place of media.
 * @property {"deny" | "ask"} [decision]
 * @property {string} [context] Text for the model: the legend, or the reason for the decision.
 * @property {string} [notice] A line for the person, which must not reach the model.
 */

/** The reason for denying a call that `holdsReference`, when the program gave no answer. */
export const FAILED_CHECK =
  "agent-media stopped this call, because it could not expand the references in it. " +
  "Ask the user to run `agent-media doctor`.";

// Base64 or hexadecimal, with the characters that escape it in JSON, URLs and HTML.
const IS_RUN_CODE = Array.from({ length: 128 }, (_, code) =>
  /[\w+/=\\%&#;-]/.test(String.fromCharCode(code)),
);
const RUN_MIN = 32;
const RUN_TOTAL_MIN = 200;
const SIGNED_URL_MIN = 100;
// Paths and long names make runs too, but with few capitals or digits.
const LOOKS_ENCODED = /^(?:[^A-Z\d]*[A-Z\d]){6}/;
const SIGNATURE = /sig(?:n|nature)?=|token=[\w-]+(?::|%3A)/i;
const LIST_OF_BYTES = /(?:,(?:\s|\\+[rn])*\d{1,3}\n?){64}/;
const REPLACE_ALL_MEMBERS = ["replace_all", "replaceAll", "allow_multiple"];

/**
 * A quick test that errs towards yes, so that ordinary text starts no process.
 * @param {unknown} value A string, or JSON whose strings are tested at any depth.
 * @returns {boolean}
 */
export function mayHoldMedia(value) {
  const text = stringsIn(value);
  if (text.length < SIGNED_URL_MIN) return false;
  let total = 0;
  let looksEncoded = false;
  for (const run of longRuns(text)) {
    total += run.length;
    looksEncoded ||= run.length >= RUN_TOTAL_MIN || LOOKS_ENCODED.test(run);
    if (looksEncoded && total >= RUN_TOTAL_MIN) return true;
  }
  const isBinary = text.includes("\0") || text.includes("\uFFFD");
  return isBinary || LIST_OF_BYTES.test(text) || (text.includes("http") && SIGNATURE.test(text));
}

/**
 * Whether a prompt may hold an asset's id, which the program then makes usable in the conversation.
 * @param {unknown} value
 * @returns {boolean}
 */
export function mayNameAsset(value) {
  return /[a-z\d]_[a-f\d]{8}\b/.test(stringsIn(value));
}

/**
 * Looking back from where a run would end skips most of ordinary text, which a pattern cannot.
 * @param {string} text
 * @returns {string[]}
 */
function longRuns(text) {
  const runs = [];
  for (let start = 0; start + RUN_MIN <= text.length; ) {
    let at = start + RUN_MIN - 1;
    while (at >= start && IS_RUN_CODE[text.charCodeAt(at)]) at--;
    if (at < start) {
      for (at = start + RUN_MIN; at < text.length && IS_RUN_CODE[text.charCodeAt(at)]; ) at++;
      runs.push(text.slice(start, at));
    }
    start = at + 1;
  }
  return runs;
}

/**
 * Whether it has a reference, or a note that stands in for media. Writing one unchecked could
 * replace a file's only copy of an image.
 * @param {unknown} value
 * @returns {boolean}
 */
export function holdsReference(value) {
  return /agent-media:\w|\[media omitted: |\[private [a-z]+ /.test(stringsIn(value));
}

/**
 * Whether a tool's arguments need a check: they hold a reference, may run one of our commands, or
 * replace every match of a text, which may also occur in base64 that the model was not shown.
 * @param {unknown} input
 * @returns {boolean}
 */
export function needsCheck(input) {
  return holdsReference(input) || stringsIn(input).includes("agent-media") || replacesAll(input);
}

/**
 * @param {unknown} value
 * @returns {boolean}
 */
function replacesAll(value) {
  if (!value || typeof value !== "object") return false;
  return Object.entries(value).some(([name, member]) =>
    member === true ? REPLACE_ALL_MEMBERS.includes(name) : replacesAll(member),
  );
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function stringsIn(value) {
  if (typeof value === "string") return value;
  if (typeof value === "number") return `,${value}`;
  return value && typeof value === "object" ? Object.values(value).map(stringsIn).join("\n") : "";
}
