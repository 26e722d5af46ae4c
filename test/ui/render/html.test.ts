import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { Random } from "../../../fixtures/random.js";
import { syntheticChat } from "../../../fixtures/synthetic.js";
import { claude, machine } from "../../support/machine.js";

const browser = [
  process.env.CHROME_PATH,
  ...process.env.PATH.split(delimiter).flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
  ),
].find((path) => path && existsSync(path));

const HOSTILE = '"><img src=x onerror=alert(1)><script>alert(1)<\\script>&amp;';

test.skipIf(!browser && !process.env.CI)(
  "in a browser the page draws its charts, loads nothing, and keeps names as text",
  async () => {
    const chat = claude("a", { cwd: `/code/${HOSTILE}`, headless: true }).title(`</title></svg>${HOSTILE}`);
    const home = machine(chat.turn(0, 20).turn(30, 90).prompt(60).tool(5, HOSTILE).call(1, "Bash"));
    await home.text("report --out page.html");
    const running = await chromium.launch({ executablePath: browser, args: ["--disable-background-networking"] });
    onTestFinished(() => running.close());
    const [page, url, noise] = [await running.newPage(), pathToFileURL(home.path("page.html")).href, []];
    page.on("request", (request) => request.url() === url || noise.push(request.url()));
    page.on("console", (message) => noise.push(message.text())).on("pageerror", (error) => noise.push(error.message));
    await page.goto(url);

    expect(await page.locator("script, img").count()).toBe(0);
    expect(await page.locator(".legend").first().textContent()).toContain(HOSTILE);
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await background()).not.toBe(light);
    for (const width of [1100, 360]) {
      await page.setViewportSize({ width, height: 800 });
      expect(await page.locator("svg:visible").count()).toBe(6);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    }
    expect(noise).toEqual([]);
  },
);

test("a busy year stays under 2 MB", async () => {
  const random = new Random(1);
  const chats = Array.from({ length: 1500 }, (_, index) => {
    const day = index < 1100 ? index % 365 : 358 + (index % 7);
    return syntheticChat(random, {
      startMs: Date.UTC(2025, 2, day, 8, random.below(600)),
      turns: index < 1100 ? 1 : 12,
    });
  });
  const home = machine(...chats);
  await home.text("report --out page.html");
  expect(readFileSync(home.path("page.html")).length).toBeLessThan(2_000_000);
});

test("with no history, the page says where nem looked", async () => {
  expect(await machine().text("report --out -")).toContain("No transcripts found");
});
