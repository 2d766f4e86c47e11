// Makes a call that holds media reviewable. Once its references are expanded, the client's prompt
// says only that the call "cannot be shown in full". So the mod draws the call above that prompt,
// with its base64 folded. The prompt still decides, and what it approves is what is written.
import { unifiedDiff } from "./diff.js";
import { fold, foldHunk, printable } from "./fold.js";
import { drawNotice } from "./notices.js";

/** @import { Engine, On } from "./api.js" */
/** @typedef {{source: string, format?: "diff", language?: string}} Code */

const WRITES = /^(Write|Edit|NotebookEdit)$/;
const WRITES_AND_MCP = /^(Write|Edit|NotebookEdit|mcp__.*)$/;
const RUN = /[\w+/=%\\-]{40}/;
// The client tests this itself, so the mod does not draw the result of an ordinary write.
const HOLDS_BASE64 = [{ structuredPatch: { lines: RUN } }, { content: RUN }, { new_source: RUN }];
const READ_SIZE_MAX = 4 * 1024 * 1024; // of one $.fs.read

/**
 * The calls in progress that hold a reference, by id. One has `code` while it waits for approval.
 * @type {Map<string, {notice?: string, code?: Code, hasRow?: boolean}>}
 */
const reviews = new Map();

/**
 * By call id. Every row is drawn again for each approval, and folding megabytes takes seconds.
 * @type {Map<string, object>}
 */
const foldedResults = new Map();

/** @param {On} on */
export function registerApprovals(on) {
  on("tool.check", { tool: WRITES_AND_MCP }, async ($, check, next) => {
    const verdict = await next(check);
    const review = reviews.get(check.tool_use_id);
    if (!review || verdict.decision !== "ask") return verdict;
    // A call that was given only a path or a URL gets an ordinary prompt.
    const json = JSON.stringify(check.input);
    if (fold(json) !== json) {
      review.code = await describe($, check.tool, check.input);
      review.hasRow = !check.agentId;
      $.ui.invalidate("ui.render");
    }
    return verdict;
  });
  on("ui.render", { component: "ToolUse", props: { tool: WRITES_AND_MCP } }, async ($, row, next) =>
    column($, row, [await next(row), drawReview($, row, row.props.tool_use_id)]),
  );
  on(
    "ui.render",
    { component: "ToolGroup", props: { isExpanded: false, calls: { tool: /^mcp__/ } } },
    async ($, row, next) => {
      /** @type {{tool_use_id: string}[]} */
      const calls = row.props.calls;
      const drawn = calls.map((call) => drawReview($, row, call.tool_use_id));
      return column($, row, [await next(row), ...drawn]);
    },
  );
  // A subagent's call has no row on the screen.
  on("ui.render", { component: "Ask", props: { tool: WRITES_AND_MCP } }, async ($, ask, next) => {
    const id = ask.props.tool_use_id;
    return column($, ask, [!reviews.get(id)?.hasRow && drawReview($, ask, id), await next(ask)]);
  });
  on(
    "ui.render",
    { component: "ToolResult", props: { tool: WRITES, output: HOLDS_BASE64 } },
    async (_, row, next) => {
      const output = foldedResults.get(row.props.tool_use_id) ?? foldResult(row.props.output);
      foldedResults.set(row.props.tool_use_id, output);
      return next({ ...row, props: { ...row.props, output } });
    },
  );
}

/**
 * Run a call, and draw it for review if the client asks the person about it.
 * @template T
 * @param {Engine} $
 * @param {string} id
 * @param {string | undefined} notice What the program will put into the call.
 * @param {() => Promise<T>} run
 */
export async function withReview($, id, notice, run) {
  reviews.set(id, { notice });
  try {
    return await run();
  } finally {
    const wasDrawn = reviews.get(id)?.code;
    reviews.delete(id);
    if (wasDrawn) $.ui.invalidate("ui.render");
  }
}

/**
 * @param {Engine} $
 * @param {string} tool
 * @param {any} input As it will run, with its references expanded.
 * @returns {Promise<Code>}
 */
async function describe($, tool, input) {
  if (tool === "NotebookEdit") return { source: printable(fold(input.new_source)) };
  if (tool !== "Write" && tool !== "Edit") {
    const json = JSON.stringify(
      input,
      (_, value) => (typeof value === "string" ? fold(value) : value),
      2,
    );
    return { source: printable(json), language: "json" };
  }
  const before = (await readWhole($, input.file_path)).replaceAll("\r\n", "\n");
  const after = tool === "Write" ? input.content : edited(before, input);
  const source = unifiedDiff(printable(fold(before)), printable(fold(after)));
  return source ? { source, format: "diff" } : { source: "No line of the file changes." };
}

/**
 * @param {string} text
 * @param {{old_string: string, new_string: string, replace_all?: boolean}} edit
 */
function edited(text, { old_string, new_string, replace_all }) {
  const old = old_string.replaceAll("\r\n", "\n");
  // The client also finds text whose quotes differ. A wrong diff would be worse than none.
  if (!text.includes(old)) throw new Error("the old text is not in the file as it is written");
  return replace_all ? text.replaceAll(old, () => new_string) : text.replace(old, () => new_string);
}

/**
 * @param {Engine} $
 * @param {string} path
 */
async function readWhole($, path) {
  if (!(await $.fs.exists(path))) return "";
  const { size } = await $.fs.stat(path);
  let text = "";
  for (let offset = 0; offset < size; offset += READ_SIZE_MAX)
    text += await $.fs.read(path, { offset, length: READ_SIZE_MAX });
  return text;
}

/**
 * @param {Engine} $
 * @param {unknown} site
 * @param {string} id
 */
function drawReview($, site, id) {
  const { code, notice } = reviews.get(id) ?? {};
  if (!code) return undefined;
  const { Box, Code } = $.ui.resolve(site);
  const children = [Code(code), notice && drawNotice($, site, notice)].filter(Boolean);
  return Box({ flexDirection: "column", paddingLeft: 2, children });
}

/**
 * @param {Engine} $
 * @param {unknown} site
 * @param {unknown[]} parts Those that are not there are left out.
 */
function column($, site, parts) {
  const children = parts.filter(Boolean);
  return children.length > 1
    ? $.ui.resolve(site).Box({ flexDirection: "column", children })
    : children[0];
}

/**
 * This needs nothing but the stored result, so it works for the rows of a resumed conversation too.
 * @param {Record<string, any>} output
 */
function foldResult(output) {
  const folded = { ...output };
  for (const [key, value] of Object.entries(output))
    if (typeof value === "string") folded[key] = fold(value);
  if (output.structuredPatch)
    folded.structuredPatch = output.structuredPatch.map(
      (/** @type {{lines: string[]}} */ hunk) => ({
        ...hunk,
        lines: foldHunk(hunk.lines),
      }),
    );
  return folded;
}
