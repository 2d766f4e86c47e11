// Fits a request to its provider's limits, for the hosts that let a plugin change each request.
// A plugin describes the messages to a History, and a Conversation applies the program's answer.
import { Buffer } from "node:buffer";
import { textBlock } from "./blocks.js";

/** @import { Block } from "./blocks.js" */

/**
 * The "result" of a "request" event is a list of these.
 * @typedef {object} Turn One reply of the model, with all that follows it before the next.
 * @property {number} size Of its text, in bytes.
 * @property {string} [thinking] A name for the reply, if it has signed thinking.
 * @property {{known?: Known, block?: Block}[]} media
 *
 * @typedef {object} Answer The reply's "result".
 * @property {{known?: Known, wanted: boolean, replaced: boolean}[]} media For each item, in order.
 *   While any is `wanted`, the event is sent again with that item's block.
 * @property {number} turns_without_thinking Counted from the first.
 *
 * @typedef {object} Known What the program has learned about an item, with members of its own.
 * @property {string} text What stands in the item's place if it is replaced.
 * @property {string} type Unless empty, the media type that the item should have had.
 *
 * @typedef {object} Item An image or a PDF.
 * @property {string} id Of the tool call or the message that brought it.
 * @property {Block} block
 * @property {(text: string) => void} replace
 * @property {(type: string) => void} relabel
 */

// A long conversation that is resumed reaches the program in pieces of about this size.
const BATCH_CHARACTERS = 32 * 1024 * 1024;
const KEY_TAIL = 64;

/**
 * Whether thinking is signed as Claude's is, and so may be bound to what came before it. OpenAI's
 * and Google's APIs use other members, and their thinking must stay.
 * @param {string} [json] What the host keeps of the provider's thinking block.
 */
export function holdsSignature(json = "") {
  return /"(?:signature|redactedData)":"[^"]/.test(json);
}

/** The messages of one request, oldest first. */
export class History {
  /** @type {{thinking?: string, strip?: () => void, texts: unknown[], items: Item[]}[]} */
  turns = [{ texts: [], items: [] }];

  /**
   * Begin a turn.
   * @param {string} [thinking] A name for the model's reply, if it has signed thinking.
   * @param {() => void} [strip] Removes its thinking.
   */
  addReply(thinking, strip) {
    this.turns.push({ thinking, strip, texts: [], items: [] });
  }

  /** @param {unknown[]} values Strings, or any JSON, that the model is sent. */
  addText(...values) {
    this.turns[this.turns.length - 1].texts.push(...values);
  }

  /** @param {Item} item */
  addMedia(item) {
    this.turns[this.turns.length - 1].items.push(item);
  }

  /**
   * Add a list of text and media, which is then changed in place.
   * @param {string} id
   * @param {Block[]} parts
   * @param {(part: Block) => Block} toBlock With `fromBlock`, for a host whose parts differ.
   */
  addParts(id, parts, toBlock = (part) => part, fromBlock = toBlock) {
    parts.map(toBlock).forEach((block, index) => {
      if (block.type !== "image" && block.type !== "document") return this.addText(block);
      return this.addMedia({
        id,
        block,
        replace: (text) => (parts[index] = textBlock(text)),
        relabel: (mimeType) => (parts[index] = fromBlock({ ...block, mimeType })),
      });
    });
  }
}

export class Conversation {
  /** @type {Map<string, Known | undefined>} About the media of the last request. */
  #known = new Map();
  /** The call that brought the newest image which the last request showed. */
  lastImageCall = "";

  /**
   * Change the history's media and thinking in place. If the program fails, nothing changes.
   * @param {History} history
   * @param {string} model Differs whenever the limits may.
   * @param {(turns: Turn[]) => Promise<Answer | undefined>} ask
   */
  async fit({ turns }, model, ask) {
    const items = turns.flatMap((turn) => turn.items);
    // Some providers use one id for many calls, so the key also has a sample of the data.
    const keys = items.map(({ id, block: { data = "" } }) =>
      [model, id, data.length, data.slice(-KEY_TAIL)].join(" "),
    );
    const sizes = turns.map(({ texts }) => Buffer.byteLength(JSON.stringify(texts)));
    // Two items may share a key while only one is replaced, so each keeps its own until the end.
    let learned = keys.map((key) => this.#known.get(key));
    let wanted = learned.map((known) => !known);
    let answer;
    do {
      let room = BATCH_CHARACTERS;
      const media = items.map(({ block }, index) => {
        const isSent = wanted[index] && room > 0;
        if (isSent) room -= block.data?.length ?? 0;
        return { known: learned[index], block: isSent ? block : undefined };
      });
      answer = await ask(
        turns.map(({ thinking, items: { length } }, index) => ({
          size: sizes[index],
          thinking,
          media: media.splice(0, length),
        })),
      );
      if (!answer) return;
      learned = answer.media.map(({ known }) => known);
      wanted = answer.media.map((each) => each.wanted);
    } while (wanted.includes(true));
    this.#known = new Map(learned.map((known, index) => [keys[index], known]));

    answer.media.forEach(({ known, replaced }, index) => {
      const item = items[index];
      if (replaced) item.replace(known?.text ?? "");
      else if (known?.type) item.relabel(known.type);
      if (item.block.type === "image") this.lastImageCall = replaced ? "" : item.id;
    });
    for (const { thinking, strip } of turns.slice(0, answer.turns_without_thinking))
      if (thinking) strip?.();
  }
}
