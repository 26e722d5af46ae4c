import { expect, test } from "vitest";
import { findOwnCommand, removeOwnCommand, replaceOwnCommand } from "../../../src/sources/setup/own-command.js";

const HOOK = "NEM_HOME='/my data; x' /bin/node /opt/nem.cjs hook";
const HARMLESS = `${HOOK} --source gemini-cli 2>/dev/null; exit 0`;
const POWERSHELL = "& C:/'Program Files/node.exe' C:/nem.cjs hook --source qwen-code 2>$null; exit 0";
const STATUS = "/bin/node /opt/nem.cjs statusline";

test.each([
  [HOOK, ""],
  [HARMLESS, ""],
  [POWERSHELL, ""],
  [`TZ=UTC timeout 5 ${HOOK} >>log 2>&1 &`, ""],
  ["node --no-warnings /opt/nem.cjs hook", ""],
  [`ding; ${HOOK}`, "ding"],
  [`ding;${HOOK};dong`, "ding;dong"],
  [`${HOOK}; say 'a;  b'`, "say 'a;  b'"],
  [`ding\n${HOOK}\ndong`, "ding\ndong"],
  [`ding && ${HOOK}`, "ding"],
  [`${HOOK} && ding`, "ding"],
  [`ding && ${HOOK} && dong`, "ding && dong"],
  [`ding & ${HOOK}`, "ding &"],
  [`${HOOK} & ding`, "ding"],
  [`ding; ${HOOK} # mine`, "ding # mine"],
  [`ding; ${HARMLESS}`, "ding"],
  [`${HARMLESS}; ding`, "ding"],
  [HARMLESS.replace("; exit", "; ding; exit"), "ding; exit 0"],
  [`ding; ${POWERSHELL}`, "ding"],
  [`${HOOK}; ding; ${HOOK}`, "ding"],
  [`${HOOK} || alarm`, "true || alarm"],
  [`muted || ${HOOK}`, "muted || true"],
  [`tee log | ${HOOK}`, "tee log | cat >/dev/null"],
  [`if awake; then ${HOOK}; ding; fi`, "if awake; then true; ding; fi"],
  [`(ding; ${HOOK})`, "(ding; true)"],
  [`~/bin/with-lock ${HOOK}`, "~/bin/with-lock true"],
  [`sh -c 'ding; node /opt/nem.cjs hook'`, `sh -c 'ding; node /opt/nem.cjs hook'`],
  [`ding # ${HOOK}`, `ding # ${HOOK}`],
])("without nem's hook, %j is %j", (line, left) => {
  expect(removeOwnCommand(line, "hook")).toBe(left);
});

test.each([
  [`${STATUS} --wrap 'a | b'`, "a | b"],
  [`${STATUS} --wrap "echo \\"hi\\""`, 'echo "hi"'],
  [`branch; ${STATUS} --wrap 'clock --utc'`, "branch; clock --utc"],
  [`${STATUS} --wrap 'a; b' | cut -c1-80`, "( a; b ) | cut -c1-80"],
  [`timeout 2 ${STATUS} --wrap 'a; b'`, "timeout 2 bash -c 'a; b'"],
  [`echo "$(branch) | $(${STATUS} --wrap clock)"`, 'echo "$(branch) | $(clock)"'],
  [`echo "$(branch) $(${STATUS})"`, 'echo "$(branch) $(true)"'],
])("without nem's status line, %j is %j", (line, left) => {
  expect(removeOwnCommand(line, "statusline")).toBe(left);
});

test.each([
  [`ding; ${HOOK} | dong`, "/new/node /new/nem.cjs hook", "ding; /new/node /new/nem.cjs hook | dong"],
  [`ding; ${HARMLESS}`, HARMLESS.replace("/opt", "/new"), `ding; ${HARMLESS.replace("/opt", "/new")}`],
  [HARMLESS, POWERSHELL, POWERSHELL],
  ["timeout 5 node /old/nem.cjs hook", HOOK, `timeout 5 env ${HOOK}`],
])("in %j, only nem's words give way to %j", (line, replacement, replaced) => {
  expect(replaceOwnCommand(line, "hook", replacement)).toBe(replaced);
});

test("a program of the user's that is given nem as its arguments is not nem's", () => {
  expect(findOwnCommand("wrap.exe", "hook", ["node", "/opt/nem.cjs", "hook"])).toBeUndefined();
});
