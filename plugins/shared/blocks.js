// Builds and takes apart the content blocks and texts that the plugins exchange with the program.

/**
 * @typedef {{type: string, text?: string, data?: string, mimeType?: string, uri?: string}} Block
 */

/**
 * @param {string} text
 * @returns {{type: "text", text: string}}
 */
export function textBlock(text) {
  return { type: "text", text };
}

/** @param {(string | undefined)[]} texts Those that are empty get no block. */
export function textBlocks(...texts) {
  return texts.flatMap((text) => (text ? [textBlock(text)] : []));
}

/**
 * @param {string | undefined} mimeType
 * @param {string} data
 * @returns {Block | undefined} The block, if this is an image or a PDF.
 */
export function mediaBlock(mimeType, data) {
  if (mimeType === "application/pdf") return { type: "document", mimeType, data };
  return mimeType?.startsWith("image/") ? { type: "image", mimeType, data } : undefined;
}

/**
 * @param {string} [mimeType]
 * @param {string} [uri]
 * @returns {Block | undefined} The block for an image or a PDF in a `data:` URI.
 */
export function blockOfUri(mimeType, uri) {
  if (!uri?.startsWith("data:")) return undefined;
  return mediaBlock(mimeType, uri.slice(uri.indexOf(",") + 1));
}

/** @param {Block} block */
export function uriOf({ mimeType, data }) {
  return `data:${mimeType};base64,${data}`;
}

/** @param {(string | undefined)[]} paragraphs */
export function join(...paragraphs) {
  return paragraphs.filter(Boolean).join("\n\n");
}

/**
 * Cut `text` in two where `pattern` first matches. Without a match, the second part is empty.
 * @param {string} text
 * @param {RegExp} pattern
 * @returns {[string, string]}
 */
export function splitAt(text, pattern) {
  const at = text.search(pattern);
  return at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at)];
}
