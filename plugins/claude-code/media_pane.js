// The /media command: a pane that lists the stored media. It makes no model call.
import { printable } from "./fold.js";
import { showNotice } from "./notices.js";
import { ask, runCommand } from "./program.js";

/** @import { Engine, Handler, On } from "./api.js" */
/**
 * @typedef {object} Asset The members of `agent-media ls --json` that are used here.
 * @property {string} asset_id
 * @property {string} mime
 * @property {number | null} size
 * @property {number | null} width
 * @property {number | null} height
 * @property {number | null} bytes_saved
 * @property {string | null} file_name
 * @property {string | null} hint
 * @property {string} source
 */

const PANE = "media";
const LISTED_MAX = 1000;
const PAGE_ROWS = 8;
const PICTURE_ROWS = 8;
const PICTURE_BYTES_MAX = 2 * 1024 * 1024; // the client's limit

/** @type {Asset[]} Those that this conversation can use, then the rest of the project's. */
let assets = [];
let ownCount = 0;
let selected = 0;
/** @type {{id: string, png: string} | undefined} */
let picture;

/** @param {Engine} $ */
export function startMediaPane($) {
  const description = "List this conversation's stored media, and open or reuse it";
  return $.command.register({ name: "media", description });
}

/** @param {On} on */
export function registerMediaPane(on) {
  on("command.run", { command: "media" }, async ($) => {
    const text = await openPane($).catch((error) => error.message);
    return { text, isTextDisplayOnly: true };
  });
  on("ui.render", { component: "Pane", requestId: PANE }, drawPane);
  on("ui.focus", { requestId: PANE, element: /^asset:/ }, async ($, focus, next) => {
    const answer = await next(focus);
    await select($, Number(focus.element?.split(":")[1]));
    return answer;
  });
}

/**
 * @param {Engine} $
 * @returns {Promise<string>} The command's output, which has the list where no pane can be drawn.
 */
async function openPane($) {
  const words = ["ls", "--json", "--limit", String(LISTED_MAX)];
  /** @type {Asset[]} */
  const own = JSON.parse(await runCommand($, words));
  /** @type {Asset[]} */
  const project = JSON.parse(await runAsPerson($, words));
  const ownIds = new Set(own.map((asset) => asset.asset_id));
  assets = [...own, ...project.filter((asset) => !ownIds.has(asset.asset_id))];
  ownCount = own.length;
  if (!assets.length) return "Nothing has been stored in this project yet.";

  const saved = own.reduce((sum, asset) => sum + (asset.bytes_saved ?? 0), 0);
  const summary = own.length
    ? `This conversation has ${own.length} stored ${own.length > 1 ? "assets" : "asset"}, ` +
      `which kept ${formatSize(saved)} out of its requests.`
    : "This conversation has no stored media yet.";
  if (!(await $.session.surfaces()).length)
    return [summary, ...own.map((asset) => `- ${asset.asset_id}  ${describe(asset)}`)].join("\n");
  await select($, 0);
  const rows = Math.min(assets.length, PAGE_ROWS) + PICTURE_ROWS + 6;
  await $.ui.open({ id: PANE, title: "Media", focus: true, closeOnEscape: true, rows });
  return summary;
}

/**
 * @param {Engine} $
 * @param {number} index
 */
async function select($, index) {
  selected = index;
  $.ui.invalidate("ui.render");
  const { asset_id: id, mime, size } = assets[index];
  if (picture?.id === id || mime !== "image/png" || !size || size > PICTURE_BYTES_MAX) return;
  try {
    const { path } = JSON.parse(await runAsPerson($, ["inspect", "--json", id]));
    const { base64 } = await $.fs.read(path, { as: "bytes" });
    if (selected === index) picture = { id, png: base64 };
    $.ui.invalidate("ui.render");
  } catch {
    // The list is still of use without a picture.
  }
}

/**
 * The person may look at any of the project's media, whatever the model may use.
 * @param {Engine} $
 * @param {string[]} words
 */
function runAsPerson($, words) {
  return runCommand($, words, { AGENT_MEDIA_SHARE: "project" });
}

/**
 * Picking an asset counts as typing its id, which makes it usable in this conversation.
 * @param {Engine} $
 * @param {Asset} asset
 */
async function pick($, asset) {
  const mention = `agent-media:${asset.asset_id}`;
  showNotice($, (await ask($, { event: "typed", result: mention })).notice);
  await $.ui.close({ id: PANE });
  await $.prompt.fill({ text: `${mention} `, mode: "insert" });
}

/** @type {Handler<"ui.render">} */
async function drawPane($, site) {
  const { Box, Button, Image, Text } = $.ui.resolve(site);
  const dim = (/** @type {string} */ text) => Text({ dimColor: true, children: [text] });
  const current = assets[selected];
  if (!current) return dim("Run /media again.");
  const first = selected - (selected % PAGE_ROWS);
  const page = assets.slice(first, first + PAGE_ROWS);
  const idWidth = Math.max(...page.map((asset) => asset.asset_id.length));

  const children = page.flatMap((asset, offset) => {
    const index = first + offset;
    const id = asset.asset_id.padEnd(idWidth + 2);
    const about = describe(asset).slice(0, Math.max(site.props.bodyColumns - id.length - 2, 0));
    const row = Button({
      key: `asset:${index}`,
      plain: true,
      ...(index === selected && { autoFocus: true }),
      onPress: () => pick($, asset),
      children: [index === selected ? "❯ " : "  ", id, dim(about)],
    });
    const title = index < ownCount ? "This conversation" : "Other conversations of this project";
    const startsGroup = offset === 0 || index === ownCount;
    return startsGroup ? [Text({ bold: true, children: [title] }), row] : [row];
  });

  /** @type {(hotkey: string, label: string, onPress: () => unknown) => unknown} */
  const action = (hotkey, label, onPress) => Button({ hotkey, label, onPress, plain: true });
  const view = (/** @type {string[]} */ words) =>
    runAsPerson($, words).catch((error) => $.ui.toast(error.message));
  const actions = [
    dim("Enter: use in the prompt"),
    action("o", "open", () => view(["open", current.asset_id])),
    action("g", "gallery", () => view(["gallery", "--open"])),
  ];
  if (assets.length > PAGE_ROWS) {
    const label = `next page (${first + 1}-${first + page.length} of ${assets.length})`;
    const nextFirst = first + PAGE_ROWS < assets.length ? first + PAGE_ROWS : 0;
    // The focus must not wait for the picture, or it would undo a key that was pressed meanwhile.
    const key = `asset:${nextFirst}`;
    const turnPage = () =>
      Promise.all([select($, nextFirst), $.ui.focus({ requestId: PANE, key })]);
    actions.push(action("n", label, turnPage));
  }
  children.push(Box({ marginY: 1, columnGap: 3, flexWrap: "wrap", children: actions }));

  if (picture?.id === current.asset_id && current.width && current.height) {
    // A terminal's cell is about twice as tall as it is wide.
    const aspect = (2 * current.width) / current.height;
    const columns = Math.ceil(Math.min(PICTURE_ROWS * aspect, site.props.bodyColumns, 255));
    const rows = Math.min(Math.ceil(columns / aspect), PICTURE_ROWS);
    children.push(Image({ source: { png: picture.png }, columns, rows, alt: " " }));
  }
  return Box({ flexDirection: "column", children });
}

/** @param {Asset} asset */
function describe(asset) {
  const facts = [
    asset.mime,
    asset.width && `${asset.width}x${asset.height}`,
    asset.size ? formatSize(asset.size) : "a link",
    asset.bytes_saved && `saved ${formatSize(asset.bytes_saved)}`,
    asset.file_name ?? asset.hint ?? asset.source,
  ];
  return printable(facts.filter(Boolean).join(", ")).replace(/\s+/g, " ");
}

/** @param {number} bytes */
function formatSize(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  const [size, unit] = bytes < 1024 ** 2 ? [bytes / 1024, "KB"] : [bytes / 1024 ** 2, "MB"];
  return `${size.toFixed(size < 100 ? 1 : 0)} ${unit}`;
}
