import { expect, test } from "vitest";
import { Random } from "../../fixtures/random.js";
import { audit } from "../../src/audit/index.js";
import { damaged } from "../support/damage.js";
import { machine } from "../support/machine.js";

test("the audit survives damaged scripts", () => {
  const random = new Random(8);
  const home = machine();
  const scripts = {
    "a.sh": 'f() { f; f; env -i claude "$@"; }\nx=(a "$(claude -p)" `claude -p`)\ncat <<E | . ./a.sh\n$x\nE\nf -p',
    "a.py": 'def f(a: int):\n  """doc"""\n  cmd = ["claude", *cmd]\n  run(cmd + ["-p"], env={**env})\n',
    "a.js": "const c = `claude -p`; /* x */\nspawn(c, { env: { ...process.env } });\n",
    "a.ps1": 'function f { <# x #> $a = @("-p", "go")\n& claude $a }\n',
    Makefile: ".ONESHELL:\nC = $(C)$(C) claude\na: export X=1\n\t$(C) -p \\\n\tgo\n",
    "action.yml": "env: &e {A: 1}\nsteps:\n- env: *e\n  run: |\n    claude -p\n",
  };
  for (const [name, script] of Object.entries(scripts)) {
    for (let index = 0; index < 60; index++) home.write(`code/${index}/${name}`, damaged(script, random));
  }
  const { problems, scripts: found } = audit([home.path("code")], { home: home.home, variables: {} });
  expect(problems).toEqual([]);
  expect(found).toBeGreaterThan(20);
});
