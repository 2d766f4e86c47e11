// add_media and publish_media read a file in our own server, where the client's rules for Read do
// not apply. So the mod asks the client what it would say to a Read of that file.

/** @import { Engine, Handler } from "./api.js" */

/**
 * One line for each call in progress, "CALL_ID allow REAL_PATH" or "CALL_ID ask". The settings hook
 * acts on it, and asks the person about any file that has no line (hook/claude/permissions.c).
 * @type {Set<string>}
 */
const verdicts = new Set();

/** @type {Handler<"tool.call">} */
export async function applyReadRules($, call, next) {
  const typed = call.file_path;
  if (typeof typed !== "string") return next(call);
  const path = typed.startsWith("/") ? typed : `${await $.session.root()}/${typed}`;
  const realPath =
    (await $.fs.stat(path, { resolve: true }).catch(() => undefined))?.realPath ?? path;
  const answers = [];
  for (const file_path of new Set([path, realPath]))
    answers.push(await $.tool.check({ tool: "Read", input: { file_path } }));
  if (answers.some(({ decision }) => decision === "deny"))
    return { deny: `agent-media stopped this call: a permission rule denies reading ${typed}.` };

  // Read also asks about any file outside the project, but our server takes no such file.
  const isAsked = answers.some(
    ({ decision, rule, setting }) => decision === "ask" && (rule || setting),
  );
  const line = `${call.tool_use_id} ${isAsked ? "ask" : `allow ${realPath}`}`;
  verdicts.add(line);
  await publishVerdicts($);
  try {
    return await next(call);
  } finally {
    verdicts.delete(line);
    await publishVerdicts($);
  }
}

/** @param {Engine} $ */
function publishVerdicts($) {
  return $.env.set("AGENT_MEDIA_READ_VERDICTS", [...verdicts].join("\n") || undefined);
}
