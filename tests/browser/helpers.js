import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

export const build = process.env.BUILD;
export const scratch = mkdtempSync(join(tmpdir(), "libmutex-"));
let browser;

after(async () => {
  await browser?.close();
  rmSync(scratch, { recursive: true });
});

/** What lmx prints. A failed property is no error here. */
export function lmx(...words) {
  const { status, stdout, stderr } = spawnSync(`${build}/lmx`, words, { cwd: scratch, encoding: "utf8", timeout: 120000, maxBuffer: 1 << 28 });
  assert.ok(status === 0 || status === 1, stderr);
  return stdout;
}

export function records(...words) {
  return lmx(...words, "--format", "jsonl").trim().split("\n").map((line) => JSON.parse(line));
}

export const HOSTILE = `</script><img src=x onerror=alert(1)> "quoted"; 'a' & #b %% {c} \\ -->`;
export const HOSTILE_NAME = `</script>"x";&`;

export function hostileScenario() {
  const lines = [`title ${HOSTILE}`, "algorithm lamport", `processes ${HOSTILE_NAME} end`, `request ${HOSTILE_NAME}`, `say ${HOSTILE}`];
  writeFileSync(join(scratch, "hostile.scn"), lines.join("\n"));
  return "hostile.scn";
}

/** Uses a page from disk, which may log no error and fetch nothing. */
export async function withPage(path, use) {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  browser ??= await chromium.launch({ executablePath });
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  const faults = [];
  page.setDefaultTimeout(20000);
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("request", (request) => /^(data|blob):/.test(request.url()) || request.isNavigationRequest() || faults.push(request.url()));
  await page.goto(`file://${path}`);
  await use(page);
  await page.close();
  assert.deepEqual(faults, []);
}
