// Checks a call that holds a reference, before the client validates it.
import { FAILED_CHECK, holdsReference } from "../shared/protocol.js";
import { withReview } from "./approvals.js";
import { showNotice } from "./notices.js";
import { ask } from "./program.js";

/** @import { Handler, On } from "./api.js" */

const WRITING_TOOLS = /^(Write|Edit|MultiEdit|NotebookEdit|mcp__.*)$/;
const SHELLS = /^(Bash|PowerShell)$/;
// The client tests this itself, so an ordinary command never reaches the mod.
const MAY_HOLD_REFERENCE = /agent-media:|\[media omitted: |\[private /;

/** @param {On} on */
export function registerWrites(on) {
  on("tool.call", { tool: WRITING_TOOLS }, checkWrite).catch(denyUnchecked);
  on("tool.call", { tool: SHELLS, command: MAY_HOLD_REFERENCE }, checkWrite).catch(denyUnchecked);
  on("tool.call", { tool: "WebFetch", url: MAY_HOLD_REFERENCE }, checkWrite).catch(denyUnchecked);
}

/**
 * The settings hook expands what is written, but runs only after the client has looked for an
 * Edit's old text, and cannot stop a write when its program is missing.
 * @type {Handler<"tool.call">}
 */
async function checkWrite($, call, next) {
  const { tool, tool_use_id: call_id, agentId, ...input } = call;
  if (!holdsReference(input)) return next(call);
  const reply = await ask($, { event: "check", agent: agentId, tool, call_id, input });
  if (reply.decision === "deny") return { deny: reply.context };
  const result = await withReview($, call_id, reply.notice, () =>
    next({ ...call, ...reply.input }),
  );
  if (!result.isError && !result.deny) showNotice($, reply.notice, agentId);
  return result;
}

/** @type {Handler<"tool.call">} */
async function denyUnchecked(_, call, next) {
  return next.called || !holdsReference(call) ? next(call) : { deny: FAILED_CHECK };
}
