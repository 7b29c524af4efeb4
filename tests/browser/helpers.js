import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { chromium, firefox } from "playwright-core";

export const build = process.env.BUILD;
export const scratch = mkdtempSync(join(tmpdir(), "libmutex-"));
let browser;
let context;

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

export function jsonLines(...words) {
  return lmx(...words, "--format", "jsonl").trim().split("\n").map((line) => JSON.parse(line));
}

export const HOSTILE = `</script><img src=x onerror=alert(1)> "quoted"; 'a' & #b %% {c} \\ -->`;
export const HOSTILE_NAME = `</script>"x";&`;

export function hostileScenario() {
  const lines = [`title ${HOSTILE}`, "algorithm lamport", `processes ${HOSTILE_NAME} end`, `request ${HOSTILE_NAME}`, `say ${HOSTILE}`];
  writeFileSync(join(scratch, "hostile.scn"), lines.join("\n"));
  return "hostile.scn";
}

const inFirefox = process.env.BROWSER === "firefox";
export const PHONE = { width: 390, height: 720 };
const LISTED = jsonLines("list");
/** With SWEEP=short, only the first algorithm of each family, and its first scenario. */
export const ALGORITHMS = process.env.SWEEP !== "short" ? LISTED : LISTED
  .filter((algorithm) => algorithm === LISTED.find(({ family }) => family === algorithm.family)).map(({ name, scenarios }) => ({ name, scenarios: scenarios.slice(0, 1) }));
export const EXAMPLES = ALGORITHMS.flatMap(({ scenarios }) => scenarios.map(({ name }) => name));

/** Otherwise most of Firefox's time goes in starting a process for each page, and in painting. */
const LESS_WORK = { "layout.frame_rate": 20, "fission.autostart": false, "dom.ipc.processPrelaunch.enabled": false, "dom.ipc.processCount": 1,
  "dom.ipc.keepProcessesAlive.file": 1, "dom.ipc.keepProcessesAlive.web": 1 };

/** The system's own browsers. Firefox is driven by WebDriver BiDi, which needs no special build. */
function launch() {
  const which = (...names) => execFileSync("sh", ["-c", names.map((name) => `command -v ${name}`).join(" || ")], { encoding: "utf8" }).trim();
  return inFirefox ? firefox.launch({ channel: "moz-firefox", firefoxUserPrefs: LESS_WORK, executablePath: process.env.FIREFOX ?? which("firefox-esr", "firefox") })
    : chromium.launch({ executablePath: process.env.CHROMIUM ?? which("chromium-headless-shell", "chromium") });
}

/** Uses a page from disk, which may log no error and fetch nothing. */
export async function withPage(path, use, viewport = { width: 1366, height: 768 }) {
  browser ??= await launch();
  context ??= await browser.newContext();
  const page = await context.newPage();
  await page.setViewportSize(viewport);
  const faults = [];
  page.setDefaultTimeout(20000);
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("request", (request) => /^(data|blob):/.test(request.url()) || request.isNavigationRequest() || faults.push(request.url()));
  try {
    await page.goto(`file://${path}`);
    await use(page);
  } finally {
    await page.close();
  }
  assert.deepEqual(faults, []);
}

/** What the playground's Download button saves. */
export async function download(page) {
  const text = await page.evaluate(() => new Promise((resolve) => {
    const usual = URL.createObjectURL;
    URL.createObjectURL = (blob) => (resolve(blob.text()), usual(blob));
    document.getElementById("download").click();
  }));
  writeFileSync(join(scratch, "played.scn"), text);
  return join(scratch, "played.scn");
}
