/**
 * How each further agent is pointed at the mock model, on its default settings. An agent that
 * runs no command unasked is also given the flag that a script would give it.
 */

import { client, launch } from "./clients.js";

export const PROMPT = "Run the scripted command";

const linux = `linux-${process.arch}`;
const script = (path, ...args) => [process.env.NEM_CLIENT_NODE, client(path), ...args];

const openCodeConfig = (url) =>
  JSON.stringify({
    model: "mock/mock",
    provider: {
      mock: {
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL: `${url}/v1`, apiKey: "made-up" },
        models: { mock: {} },
      },
    },
  });

const openCode = (program) => (_home, url) => ({
  command: [client(program), "run", PROMPT],
  variables: {
    OPENCODE_CONFIG_CONTENT: openCodeConfig(url),
    // With any plugin, OpenCode 1 first tries to fetch its package for plugins.
    npm_config_fetch_retries: "0",
  },
});

/** `folder` is what shows `nem setup` that the agent is installed. `hooks` is the file that it writes there. */
export const CLIENTS = [
  {
    name: "Gemini CLI",
    source: "gemini-cli",
    folder: ".gemini",
    hooks: "settings.json",
    prepare(home, url) {
      const settings = {
        security: { auth: { selectedType: "gemini-api-key" } },
      };
      home.write(".gemini/settings.json", JSON.stringify(settings));
      return {
        command: script("@google/gemini-cli/bundle/gemini.js", "--yolo", "-p", PROMPT),
        variables: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "made-up", GEMINI_CLI_TRUST_WORKSPACE: "true" },
      };
    },
  },
  {
    name: "Qwen Code",
    source: "qwen-code",
    folder: ".qwen",
    hooks: "settings.json",
    prepare: (_home, url) => ({
      command: script("@qwen-code/qwen-code/cli.js", "--yolo", "--auth-type", "openai", PROMPT),
      variables: {
        OPENAI_BASE_URL: `${url}/v1`,
        OPENAI_API_KEY: "made-up",
        OPENAI_MODEL: "mock",
      },
    }),
  },
  {
    name: "Copilot CLI",
    source: "copilot-cli",
    folder: ".copilot",
    hooks: "hooks/nem.json",
    prepare: (_home, url) => ({
      command: [client(`@github/copilot-${linux}/copilot`), "--allow-all-tools", "-p", PROMPT],
      variables: { COPILOT_PROVIDER_BASE_URL: `${url}/v1`, COPILOT_MODEL: "mock" },
    }),
  },
  {
    name: "OpenCode 1",
    // It takes the prompt, and then loads its tools for over a second. The model cannot see that part of the turn.
    loadsInFirstTurn: true,
    source: "opencode",
    folder: ".config/opencode",
    hooks: "plugins/nem.js",
    prepare: openCode(`opencode-${linux}/bin/opencode`),
  },
  {
    name: "OpenCode 2",
    source: "opencode",
    folder: ".config/opencode",
    hooks: "plugins/nem.js",
    prepare: openCode(`@opencode/cli-${linux}/bin/opencode`),
  },
  {
    name: "pi",
    source: "pi",
    folder: ".pi/agent",
    hooks: "extensions/nem.ts",
    prepare(home, url) {
      const mock = { baseUrl: `${url}/v1`, api: "openai-completions", apiKey: "made-up", models: [{ id: "mock" }] };
      home.write(".pi/agent/models.json", JSON.stringify({ providers: { mock } }));
      return {
        command: script("@earendil-works/pi-coding-agent/dist/cli.js", "--model", "mock/mock", "-p", PROMPT),
      };
    },
  },
  {
    name: "Kimi Code",
    source: "kimi-code",
    prepare: (_home, url) => ({
      command: script("@moonshot-ai/kimi-code/dist/main.mjs", "-p", PROMPT),
      variables: {
        KIMI_MODEL_NAME: "mock",
        KIMI_MODEL_API_KEY: "made-up",
        KIMI_MODEL_BASE_URL: `${url}/v1`,
        KIMI_MODEL_PROVIDER_TYPE: "openai",
      },
    }),
  },
  {
    name: "Cline",
    source: "cline",
    async prepare(home, url) {
      const cline = client(`@cline/cli-${linux}/bin/cline`);
      const signIn = `auth --provider openai-compatible --baseurl ${url}/v1 --apikey made-up --modelid mock`;
      await launch(home, cline, signIn.split(" ")).done;
      return { command: [cline, PROMPT] };
    },
  },
  {
    name: "Droid",
    source: "droid",
    prepare(home, url) {
      const model = { model: "mock", baseUrl: `${url}/v1`, apiKey: "made-up", provider: "generic-chat-completion-api" };
      home.write(".factory/settings.json", JSON.stringify({ customModels: [model] }));
      return {
        command: [client(`@factory/cli-${linux}/bin/droid`), "exec", "--auto", "high", "-m", "custom:mock-0", PROMPT],
      };
    },
  },
  {
    name: "OpenClaw",
    source: "openclaw",
    prepare(home, url) {
      const mock = {
        baseUrl: `${url}/v1`,
        api: "openai-completions",
        apiKey: "made-up",
        models: [{ id: "mock", name: "mock" }],
      };
      const settings = { models: { providers: { mock } }, agents: { defaults: { model: { primary: "mock/mock" } } } };
      home.write(".openclaw/openclaw.json", JSON.stringify(settings));
      return { command: script("openclaw/openclaw.mjs", "agent", "--local", "--agent", "main", "--message", PROMPT) };
    },
  },
];

/** A call of whichever tool in a request runs a command. Nothing for a request with none, such as one for a title. */
export function shellCall({ tools = [] }, command) {
  const offered = tools.flatMap((tool) => tool.functionDeclarations ?? tool.function ?? tool);
  const shell = offered.find(({ name }) => /^(?:bash|shell|exec|execute|run_shell_command|run_commands)$/i.test(name));
  if (!shell) return undefined;
  const { properties, required = [] } = shell.parameters ?? shell.parametersJsonSchema ?? shell.input_schema;
  const filled = required.map((name) => [name, properties[name].enum?.[0] ?? "scripted"]);
  const input = { ...Object.fromEntries(filled), ...(properties.commands ? { commands: [command] } : { command }) };
  return { tool: shell.name, input };
}
