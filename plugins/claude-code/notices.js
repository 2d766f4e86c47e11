// The dim line that tells the person what was stored or expanded. The program writes its words.
// It is kept as a row of the transcript that no request carries, so a resume shows it too.

/** @import { Engine, On } from "./api.js" */

const ADDRESS = / (file:\/\/\S+)$/;
// A result for which the settings hook may have left a line.
const CHANGED = /agent-media:|\[private |\[media omitted: |\/tool-results\//;
const CHANGED_PARTS = [CHANGED, { text: CHANGED }, { type: "image" }];

let canDraw = false;

/** @param {On} on */
export function registerNotices(on) {
  // A mod cannot see a settings hook's systemMessage, so the hook leaves its line in a file that is
  // named after the call (hook/claude/claude.c).
  on(
    "session.append",
    { door: "tool-result", message: { content: { content: CHANGED_PARTS } } },
    async ($, row, next) => {
      const stored = await next(row);
      if (!canDraw) return stored;
      const conversation = (await $.session.info()).transcriptPath.replace(/\.jsonl$/, "");
      for (const { tool_use_id } of row.message.content) {
        const path = `${conversation}/${tool_use_id}.agent-media-notice`;
        if (!(await $.fs.exists(path))) continue;
        showNotice($, await $.fs.read(path), row.agentId);
        await $.fs.remove(path);
      }
      return stored;
    },
  );
  on("ui.render", { plugin: "agent-media", component: "notice" }, async ($, row) =>
    $.ui.resolve(row).Box({ paddingLeft: 2, children: [drawNotice($, row, row.props.text)] }),
  );
}

/**
 * Only the terminal draws a mod's own rows. Elsewhere the settings hook keeps its systemMessage.
 * @param {Engine} $
 * @param {string | null} surface
 */
export async function startNotices($, surface) {
  canDraw = surface === "terminal";
  await $.env.set("AGENT_MEDIA_MOD_DRAWS", canDraw ? "1" : undefined);
}

/**
 * @param {Engine} $
 * @param {string | undefined} notice
 * @param {string} [agentId]
 */
export function showNotice($, notice, agentId) {
  if (!notice || !canDraw) return;
  const content = [{ type: "text", text: notice }];
  // Rows are stored in order, so the handler of an earlier row must not wait for this one. The
  // client stores none unless the message, with its name, is written out in the call.
  $.session
    .append({ agentId, message: { type: "system", name: "agent-media.notice", content } })
    .catch(() => {});
}

/**
 * @param {Engine} $
 * @param {unknown} site
 * @param {string} notice
 */
export function drawNotice($, site, notice) {
  const { Box, Link, Text } = $.ui.resolve(site);
  const lines = notice.split("\n").map((line) => {
    const [words, href] = line.split(ADDRESS);
    const link = href ? [" · ", Link({ label: "open", href })] : [];
    return Text({ dimColor: true, children: [words, ...link] });
  });
  return Box({ flexDirection: "column", children: lines });
}
