/** The colours of projects, in order. They stay apart for the common kinds of colour blindness. */
export const SERIES = ["--c1", "--c2", "--c3", "--c4", "--c5", "--c6"].map((name) => `var(${name})`);

export const STYLE = `
:root { color-scheme: light dark; --page: #fff; --ink: #1c2128; --soft: #59636e; --rule: #d9dee4; --card: #f4f6f8;
  --c1: #2a6fbb; --c2: #e08a1e; --c3: #1f9a7a; --c4: #c2548f; --c5: #7a66c9; --c6: #6cb8e0; --rest: #a5adb7; --bad: #b42318 }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #12161c; --ink: #e4e8ee; --soft: #9aa5b1; --rule: #2f3742; --card: #1b212a;
    --c1: #5b9fe8; --c2: #eda64a; --c3: #3dbd9c; --c4: #dd7fb1; --c5: #a08fe6; --c6: #a5dbf5; --rest: #626c78; --bad: #f58a80 }
}
* { box-sizing: border-box; print-color-adjust: exact }
body { margin: 0 auto; max-width: 960px; padding: 32px 20px 48px; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 28px; line-height: 1.2 }
h2 { margin: 0; font-size: 17px }
p { margin: 2px 0 10px; color: var(--soft) }
code, pre { font-size: 14px; white-space: pre-wrap }
section { margin-top: 36px; min-width: 0; break-inside: avoid }
footer { margin-top: 44px; padding-top: 12px; border-top: 1px solid var(--rule); font-size: 13px }
.pair { display: grid; grid-template-columns: 1fr 1fr; column-gap: 40px }
.figures { display: grid; grid-template-columns: repeat(6, 1fr); gap: 10px; margin: 20px 0 0 }
.figures div { padding: 10px 12px; border-radius: 8px; background: var(--card) }
dt { color: var(--soft); font-size: 13px }
dd { margin: 0; font-size: 22px; font-weight: 600; white-space: nowrap }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 5px 0 5px 12px; border-bottom: 1px solid var(--rule); text-align: right; overflow-wrap: normal }
th { color: var(--soft); font-size: 13px; font-weight: 400 }
th:first-child, td:first-child { padding-left: 0; text-align: left }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin: 0 0 6px; padding: 0; list-style: none; font-size: 13px }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px }
.stall { padding: 8px 0; border-top: 1px solid var(--rule) }
.stall b { color: var(--bad) }
.stall p { margin: 0 }
svg { display: block; width: 100%; height: auto; color: var(--soft); font: 12px system-ui, sans-serif }
.narrow { display: none }
@media screen and (max-width: 700px) {
  body { padding: 20px 16px }
  .pair { grid-template-columns: 1fr }
  .figures { grid-template-columns: repeat(3, 1fr); gap: 6px }
  .figures div { padding: 8px }
  dd { font-size: 18px }
  table { font-size: 14px }
  .wide { display: none }
  .narrow { display: block }
}
@media print { body { padding: 0; font-size: 12px } dd { font-size: 16px } }
`;
