// The part of Claude Code's interface for mods that ours uses, as of version 2.1.358.

export interface Block {
  type: string;
  text?: string;
  tool_use_id?: string;
  is_error?: boolean;
  content?: string | Block[];
}

/** A message that is about to join the conversation. `door` names the route that it came by. */
interface Row {
  door: string;
  agentId?: string;
  origin: { tool?: string };
  message: { role?: string; name?: string; content: Block[] };
}

/** The other members are the tool's arguments. */
export interface ToolCall {
  tool: string;
  tool_use_id: string;
  agentId?: string;
  [argument: string]: unknown;
}

interface ToolResult {
  deny?: string;
  isError?: true;
  text?: string;
  result?: any;
  context?: string[];
}

/** What the client's permission rules say of a call, and the rule or setting that says it. */
interface Verdict {
  decision: "allow" | "ask" | "deny";
  rule?: string;
  setting?: string;
}

type Element = "Box" | "Button" | "Code" | "Image" | "Link" | "Text";

export interface Engine {
  command: { register(command: { name: string; description: string }): Promise<unknown> };
  env: { set(name: string, value: string | undefined): Promise<unknown> };
  fs: {
    exists(path: string): Promise<boolean>;
    stat(path: string, options?: { resolve: true }): Promise<{ size: number; realPath?: string }>;
    read(path: string, options: { as: "bytes" }): Promise<{ base64: string }>;
    read(path: string, options?: { offset?: number; length: number }): Promise<string>;
    remove(path: string): Promise<unknown>;
  };
  process: {
    hookEnv(): Promise<Record<string, string>>;
    run(
      argv: string[],
      options: object,
    ): Promise<{ exitCode: number; stdout: string; stderr: string }>;
    spawn(request: {
      argv: string[];
      input: string;
      env: Record<string, string>;
    }): AsyncIterator<{ stream: string; text: string }, { code: number | null }>;
  };
  prompt: { fill(draft: { text: string; mode: "insert" }): Promise<unknown> };
  session: {
    append(row: { agentId?: string; message: object }): Promise<unknown>;
    cwd(): Promise<string>;
    id(): Promise<string>;
    info(): Promise<{ transcriptPath: string }>;
    root(): Promise<string>;
    surfaces(): Promise<string[]>;
  };
  tool: { check(call: { tool: string; input: unknown }): Promise<Verdict> };
  ui: {
    close(pane: { id: string }): Promise<void>;
    focus(element: { requestId: string; key: string }): Promise<unknown>;
    invalidate(event: "ui.render"): void;
    open(pane: { id: string; [option: string]: unknown }): Promise<unknown>;
    resolve(site: unknown): Record<Element, (props: object) => unknown>;
    toast(text: string): void;
  };
}

/** What each event's handler is given, and what it answers. */
interface Events {
  "command.run": [unknown, { text: string; isTextDisplayOnly: boolean }];
  "prompt.mention": [
    { path: string; mention: string },
    { type?: string | null; context?: string[] },
  ];
  "prompt.submit": [{ text: string; isMeta?: true; context?: string[] }, { drop?: string }];
  "session.append": [Row, unknown];
  "session.start": [{ surface: string | null }, unknown];
  "tool.call": [ToolCall, ToolResult];
  /** The `input` is what would run. */
  "tool.check": [{ tool: string; tool_use_id: string; agentId?: string; input: unknown }, Verdict];
  "ui.focus": [{ element?: string }, unknown];
  /** The `props` depend on the component that is about to be drawn. */
  "ui.render": [{ props: any }, unknown];
}

export type Handler<Name extends keyof Events> = (
  $: Engine,
  event: Events[Name][0],
  next: ((event: Events[Name][0]) => Promise<Events[Name][1]>) & { called?: boolean },
) => Promise<Events[Name][1]>;

/**
 * The client tests a matcher, a part of the event, before it calls into the mod. It also reads the
 * mod's source, and loads none of it if `$` or `on` is used in a way that it cannot follow.
 */
export interface On {
  <Name extends keyof Events>(event: Name, handler: Handler<Name>): void;
  <Name extends keyof Events>(
    event: Name,
    matcher: object,
    handler: Handler<Name>,
  ): { catch(handler: Handler<Name>): void };
}
