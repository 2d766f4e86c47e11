// The person's own `! command`. Its row shows what the model gets, so when media was taken out of
// it, the mod draws the real output beneath. It also hides the legend, which is for the model.
import { printable } from "./fold.js";

/** @import { Engine, On } from "./api.js" */

const INPUT = /^<bash-input>(.*)<\/bash-input>/s;
const OUTPUT = /^<bash-stdout>(.*)<\/bash-stdout><bash-stderr>(.*)<\/bash-stderr>/s;

let lastCommand = "";

/** @param {On} on */
export function registerOwnCommand(on) {
  on("ui.render", { plugin: "agent-media", component: "output" }, async ($, row) => {
    const { Box, Text } = $.ui.resolve(row);
    const children = [
      Text({ dimColor: true, children: ["The model gets the text above. Your command printed:"] }),
      Text({ children: [row.props.text] }),
    ];
    return Box({ flexDirection: "column", paddingLeft: 5, children });
  });
  on(
    "ui.render",
    {
      component: "UserMessage",
      props: { text: /^<system-reminder>\n[^]*agent-media/, isExpanded: false },
    },
    async ($, row) => $.ui.resolve(row).Box({}),
  );
}

/**
 * @param {string} text Each row that comes by the door "command". One has the command, and the next
 *   its output.
 * @returns {string | undefined} The command, if this row is its output.
 */
export function commandBehind(text) {
  lastCommand = INPUT.exec(text)?.[1] ?? lastCommand;
  return OUTPUT.test(text) ? unescaped(lastCommand) : undefined;
}

/**
 * @param {Engine} $
 * @param {string} original The row of output, before its media was captured.
 */
export function showRealOutput($, original) {
  const streams = OUTPUT.exec(original)?.slice(1) ?? [];
  const output = streams
    .filter(Boolean)
    .join("\n")
    .replace(/<\/?persisted-output>\n?/g, "");
  const content = [{ type: "text", text: printable(unescaped(output)).trimEnd() }];
  $.session
    .append({ message: { type: "system", name: "agent-media.output", content } })
    .catch(() => {});
}

/** @param {string} text */
function unescaped(text) {
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}
