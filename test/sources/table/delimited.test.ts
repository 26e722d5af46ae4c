import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { RowReader } from "../../../src/sources/table/delimited.js";

function rowsIn(pieces, headerLine = 1) {
  const rows = [];
  const reader = new RowReader({ delimiter: ";", headerLine }, (row, line) =>
    rows.push({ ...Object.fromEntries(Object.entries(row)), line }),
  );
  for (const piece of pieces) reader.push(piece);
  reader.finish();
  return rows;
}

test("a table gives the same rows and lines wherever its pieces end", () => {
  const cell = fc.string({ unit: fc.constantFrom("a", ";", '"', "\n", " ") });
  const table = fc.array(fc.option(fc.tuple(cell, cell), { nil: [] }), { maxLength: 8 });
  fc.assert(
    fc.property(table, fc.constantFrom("\n", "\r\n", "\r"), fc.integer({ min: 1, max: 40 }), (rows, end, size) => {
      const lines = rows.map((row) =>
        row.length ? stringify([["x", ...row]], { delimiter: ";", quoted: true }) : "\n",
      );
      const text = `A "title\n\nid;a;b\n${lines.join("")}`.replaceAll("\n", end);
      const lineOf = (index) => lines.slice(0, index).join("").split("\n").length + 3;
      expect(rowsIn(text.match(new RegExp(`[^]{1,${size}}`, "g")), 3)).toEqual(
        rows.flatMap(([a, b], index) => (a === undefined ? [] : { id: "x", a, b, line: lineOf(index) })),
      );
    }),
    { numRuns: 500 },
  );
});

test("a quotation mark that is never closed is named by its line", () => {
  expect(() => rowsIn(['a;b\n1;"x\ny"\n2;"z\n', "3;w\n"])).toThrow("line 4 opens a quotation mark");
});

test("stray quotation marks and spaces lose no row", () => {
  expect(rowsIn(['a;b\n 1; "x" y\n2;5" disk\n3; "z" \n']).map(({ a }) => a)).toEqual(["1", "2", "3"]);
});
