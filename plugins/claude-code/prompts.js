// What only the person can put in a prompt: the id of an asset, and an attached image.
import { mayNameAsset } from "../shared/protocol.js";
import { showNotice } from "./notices.js";
import { ask } from "./program.js";

/** @import { On } from "./api.js" */

// At the terminal, from a phone, or through `claude -p` and the SDK. Any other prompt comes from a
// schedule, another agent or a channel.
const FROM_PERSON = ["composer", "bridge", "sdk"];

/** @param {On} on */
export function registerPrompts(on) {
  // The program makes each id that the person types usable in this conversation.
  on("prompt.submit", { origin: { kind: FROM_PERSON } }, async ($, prompt, next) => {
    if (prompt.isMeta || !mayNameAsset(prompt.text)) return next(prompt);
    const { context, notice } = await ask($, { event: "typed", result: prompt.text });
    showNotice($, notice);
    return next(context ? { ...prompt, context: [...(prompt.context ?? []), context] } : prompt);
  });
  // A model that cannot see images must get none. capture.js drops one that is pasted in an
  // ordinary prompt, but the client lets no mod change the rows of the next two routes.
  on("prompt.mention", { path: /\.(png|jpe?g|gif|webp)$/i }, async ($, mention, next) => {
    const reply = await ask($, { event: "attach", tool: "attachment", path: mention.path });
    if (!reply.result) return next(mention);
    showNotice($, reply.notice);
    const context = [`@${mention.mention} is ${reply.result[0].text}`, reply.context ?? ""];
    return { type: null, context: context.filter(Boolean) };
  });
  // A prompt has a `turnId` when it is sent while the model is working.
  on(
    "prompt.submit",
    { attachments: { type: "image" }, turnId: /./ },
    async ($, prompt, next) => {
      const { notice } = await ask($, { event: "attach" });
      return notice ? { drop: notice } : next(prompt);
    },
  );
}
