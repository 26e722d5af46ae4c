/**
 * npm run bench:serve -- [FOLDER]
 *
 * Measures the web app in Chromium, on a copy of FOLDER's transcripts or on made-up ones.
 */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { drawn, launchChromium, matched, VIEWS } from "../fixtures/browser.js";
import { ClaudeTranscript } from "../fixtures/builders/claude.js";
import { Random } from "../fixtures/random.js";
import { addTurns } from "../fixtures/synthetic.js";
import { quantile, sortAscending } from "../src/core/statistics.js";
import { DAY_MS } from "../src/core/time/durations.js";
import { median, report } from "./figures.js";
import { Home, NEM } from "./home.js";

const SERVE = ["serve", "--port", "0", "--no-open"];

const home = new Home(mkdtempSync(join(tmpdir(), "nem-bench-")));
try {
  if (process.argv[2]) home.copy(process.argv[2]);
  else home.generate(10_000);
  const long = new ClaudeTranscript("long", { start: Date.now() - 200 * DAY_MS });
  addTurns(long, new Random(1), { turns: 2000 });
  home.append(long);
  home.time([...NEM, "import"]);
  await measureInBrowser();
  report("idle server", home.measureIdlePercent(SERVE), "% of a core", 2);
} finally {
  rmSync(home.path, { recursive: true, force: true });
}

async function measureInBrowser(): Promise<void> {
  const server = spawn(process.execPath, [...NEM.slice(1), ...SERVE], { env: home.env });
  const browser = await launchChromium();
  try {
    const address = String(await once(server.stdout, "data")).trim();
    const page = await browser.newPage();
    await page.goto(address);
    const timeView = async (view: string): Promise<number> => {
      const startMs = performance.now();
      await page.goto(new URL(view, address).href);
      await drawn(page);
      return (performance.now() - startMs) / 1000;
    };
    for (const view of [...VIEWS, "chat?chat=long"]) {
      const first = await timeView(view);
      const later = [await timeView(view), await timeView(view), await timeView(view)];
      report(view, median(later), `s (at first ${first.toFixed(2)})`, 1);
    }
    report("scrolling, 95% of frames", await measureSlowFrameMs(page), "ms", 34);
    await timeView("now");
    const startMs = performance.now();
    home.append(new ClaudeTranscript("fresh", { start: Date.now() }).title("A fresh chat").prompt(0));
    await matched(page, '[title="A fresh chat"]');
    report("a new chat appears", (performance.now() - startMs) / 1000, "s", 2);
  } finally {
    await browser.close();
    server.kill();
    await once(server, "exit");
  }
}

async function measureSlowFrameMs(page: Page): Promise<number> {
  const framesMs: number[] = await page.evaluate(`(async () => {
    const gaps = [];
    for (let last = await new Promise(requestAnimationFrame); gaps.length < 300; ) {
      scrollBy(0, 100);
      const now = await new Promise(requestAnimationFrame);
      gaps.push(now - last);
      last = now;
    }
    return gaps;
  })()`);
  return quantile(sortAscending(framesMs), 0.95);
}
