import assert from "node:assert/strict";
import { test } from "node:test";
import { EXAMPLES, lmx, scratch, withPage } from "./helpers.js";

const figure = (name, ...words) => lmx("run", "--sim", name, "--format", "svg", ...words);

/** Runs in the page. */
function examine(text) {
  document.body.innerHTML = text;
  const edges = ({ x, y, width, height }) => ({ left: x, top: y, right: x + width, bottom: y + height });
  const frame = edges(document.querySelector("svg").viewBox.baseVal);
  const labels = [...document.querySelectorAll("text")].map((label) => [label.textContent, edges(label.getBBox())]);
  const covers = (a, b) => a.left < b.right - 0.5 && b.left < a.right - 0.5 && a.top < b.bottom - 0.5 && b.top < a.bottom - 0.5;
  return {
    count: labels.length,
    clashes: labels.flatMap(([words, box], index) => [
      ...labels.slice(0, index).filter(([, other]) => covers(box, other)).map(([under]) => `${words} covers ${under}`),
      ...(box.left < frame.left || box.right > frame.right || box.bottom > frame.bottom ? [`${words} is cut off`] : []),
    ]),
    colours: [...document.querySelectorAll(".type")].map((label) => [label.textContent.split(/[( ]/)[0], label.getAttribute("fill")]),
  };
}

test("no label covers another in any shipped scenario's pictures, and a type keeps its colour", async () => {
  lmx("run", "--sim", "central/alone", "-o", "blank.html");
  const colours = new Map();
  await withPage(`${scratch}/blank.html`, async (page) => {
    const pictures = [...new Set([...EXAMPLES, "maekawa/yield"])].flatMap((name) => [[name], [name, "--vector-clocks"], [name, "--picture=network"], [name, "--picture=network", "--step=12"]]);
    for (const [words, text] of [...pictures.map((given) => [given, figure(...given)]), ["compare", lmx("compare", "-n", "4,8", "--format", "svg")]]) {
      const found = await page.evaluate(examine, text);
      assert.ok(found.count > 3, words);
      assert.deepEqual(found.clashes, [], words);
      for (const [type, colour] of found.colours) {
        assert.equal(colour, colours.get(type) ?? colour, `${words}: ${type}`);
        colours.set(type, colour);
      }
    }
  });
  assert.equal(new Set(["REQUEST", "REPLY", "RELEASE", "FAILED", "INQUIRE", "YIELD"].map((type) => colours.get(type))).size, 6);
});

test("the network picture shows the token, the tree and the waiting cycle of its step", () => {
  const count = (text, role) => text.split(`class='${role}'`).length - 1;
  assert.equal(count(figure("maekawa/deadlock", "--picture=network"), "cycle"), 3);
  assert.equal(count(figure("maekawa/deadlock", "--picture=network", "--step=9"), "cycle"), 0);
  assert.match(figure("maekawa/deadlock", "--picture=network"), /quorum of/);
  const holder = (...words) => figure("raymond/three-hops", "--picture=network", ...words).match(/>(\w)<\/text>\n[^\n]*★/)[1];
  assert.deepEqual([holder("--step=6"), holder()], ["C", "D"]);
});
