// The Claude Code mod. It reaches what a settings hook cannot, and draws for the person. It decides
// nothing about media: it carries text to agent-media-hook and back (program.js).
//
//   capture.js          failed calls, prompts, attachments and background results
//   prompts.js          an id that the person types, and an image that the model cannot see
//   reads.js            a Read that the client would cut or refuse
//   writes.js           a write or a command that holds a reference
//   read_rules.js       the client's rules for Read, applied to our own tools
//   approvals.js        a short diff above the permission prompt, and a short result after it
//   notices.js          the dim line under a row
//   own_command.js      the real output of a `! command`
//   media_pane.js       the /media command
import { registerApprovals } from "./approvals.js";
import { registerCapture } from "./capture.js";
import { registerMediaPane, startMediaPane } from "./media_pane.js";
import { registerNotices, startNotices } from "./notices.js";
import { registerOwnCommand } from "./own_command.js";
import { registerPrompts } from "./prompts.js";
import { applyReadRules } from "./read_rules.js";
import { readFile } from "./reads.js";
import { registerWrites } from "./writes.js";

/** @import { On } from "./api.js" */

/** @param {On} on */
export function register(on) {
  on("session.start", async ($, start, next) => {
    // The settings hook inherits this, and leaves out the advice that the mod makes needless.
    await $.env.set("AGENT_MEDIA_MOD", "1");
    await startNotices($, start.surface);
    await startMediaPane($);
    return next(start);
  });
  registerCapture(on);
  registerPrompts(on);
  on("tool.call", { tool: "Read" }, readFile);
  on("tool.call", { tool: /^mcp__.*__(add|publish)_media$/ }, applyReadRules);
  registerWrites(on);
  registerApprovals(on);
  registerNotices(on);
  registerOwnCommand(on);
  registerMediaPane(on);
}
